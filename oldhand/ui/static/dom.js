// Building elements. A string always becomes a text node, never markup.

const present = (children) => children.flat(Infinity).filter(Boolean);

function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** `h("p.quiet", {title: "…"}, "text")`. Attributes are optional; falsy children are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return built(element, attributes, rest);
}

export function svg(tag, attributes, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(element, ...children) {
  // One by one, since a long diff has more lines than a call may have arguments.
  const fragment = new DocumentFragment();
  for (const child of present(children)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const drawnFrom = new WeakMap();

/** Redraws only the items that changed, so that focus, selection and open folds survive a poll. */
export function sync(list, items, draw) {
  const old = new Map([...list.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const data = JSON.stringify(item);
    const child = old.get(data) ?? draw(item);
    old.delete(data);
    drawnFrom.set(child, data);
    return child;
  });
  const focused = list.contains(document.activeElement) && document.activeElement;
  old.forEach((child) => child.remove());
  wanted.forEach((child, at) => {
    if (list.children[at] !== child) list.insertBefore(child, list.children[at] ?? null);
  });
  if (focused && focused !== document.activeElement) {
    const links = [...list.querySelectorAll("a")];
    const successor = focused.isConnected ? focused : links.find((a) => a.href === focused.href);
    successor?.focus({ preventScroll: true });
  }
}
