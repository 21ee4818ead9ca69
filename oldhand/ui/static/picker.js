// A list of links that is one stop for Tab, and is walked with the arrow keys.

import { h, sync } from "./dom.js";

export function picker(label, draw) {
  const links = () => [...element.querySelectorAll("a")];
  const element = h("ul.picker", { "aria-label": label, onkeydown });
  let chosen;
  let revealed;

  function onkeydown(event) {
    const all = links();
    const at = all.indexOf(event.target);
    const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    mark();
  }

  function mark() {
    const all = links();
    const current = all.find((link) => link.getAttribute("href") === chosen);
    const stop = all.includes(document.activeElement) ? document.activeElement : (current ?? all[0]);
    for (const link of all) {
      link.setAttribute("aria-current", link === current);
      link.tabIndex = link === stop ? 0 : -1;
    }
    if (current && revealed !== chosen) {
      current.scrollIntoView({ block: "nearest" });
      revealed = chosen;
    }
  }

  return {
    element,
    show(items) {
      sync(element, items, (item) => h("li", draw(item)));
      mark();
    },
    choose(href) {
      chosen = href;
      mark();
    },
  };
}
