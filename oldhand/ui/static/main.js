// Shows the view that the address names, and keeps it up to date.
// A view is `{element, show(query), poll?(), mayLeave?()}`.

import { get, takeToken } from "./api.js";
import { fill, h, sync } from "./dom.js";
import { memories } from "./memories.js";
import { announce, prose } from "./parts.js";
import { plots } from "./plots.js";
import { review } from "./review.js";
import { sessions } from "./sessions.js";

const VIEWS = new Map(Object.entries({ memories, sessions, review, plots }));
const POLL_MILLISECONDS = 1500;

const byId = (id) => document.getElementById(id);
const current = {};
const mayLeave = () => current.view?.mayLeave?.() !== false || confirm("Discard your changes?");

async function route() {
  if (!mayLeave()) {
    history.replaceState(null, "", current.hash);
    return;
  }
  takeToken();
  const [asked, query] = location.hash.slice(1).split("?");
  const name = VIEWS.has(asked) ? asked : "memories";
  if (name !== current.name) {
    Object.assign(current, { name, view: VIEWS.get(name)() });
    fill(document.querySelector("main"), current.view.element);
  }
  current.hash = location.hash || "#memories";
  for (const link of document.querySelectorAll(".top nav a")) {
    link.setAttribute("aria-current", link.hash === `#${name}` && "page");
  }
  await reporting(() => Promise.all([showProject(), current.view.show(new URLSearchParams(query))]));
}

async function showProject() {
  // A project that is gone must leave the way to the others open.
  if (!byId("project").options.length) await listProjects("");
  const { id, name, proposals } = await get("project");
  document.title = `${name} · oldhand`;
  if (current.project !== id) await listProjects(id);
  fill(byId("proposals"), String(proposals)).hidden = !proposals;
}

async function listProjects(chosen) {
  sync(byId("project"), await get("projects"), ({ id, name }) => h("option", { value: id }, name));
  byId("project").value = current.project = chosen;
}

function switchProject({ target }) {
  if (!mayLeave()) return (target.value = current.project);
  sessionStorage.setItem("project", target.value);
  history.replaceState(null, "", `#${current.name}`);
  current.view = {};
  location.reload();
}

async function reporting(work) {
  const trouble = byId("trouble");
  try {
    await work();
    trouble.hidden = true;
  } catch (error) {
    // Said again, an alert would be read aloud at every poll.
    if (trouble.dataset.message !== error.message) fill(trouble, prose(error.message));
    trouble.dataset.message = error.message;
    trouble.hidden = false;
  }
}

async function poll() {
  if (!document.hidden) await reporting(() => Promise.all([showProject(), current.view.poll?.()]));
  setTimeout(poll, POLL_MILLISECONDS);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = byId("theme").value = theme;
  localStorage.setItem("theme", theme);
}

function onKey(event) {
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey) return;
  const selector = { "/": "input[type=search]", Escape: ".picker a[tabindex='0']" }[event.key];
  const target = selector && document.querySelector(selector);
  if (!target) return;
  event.preventDefault();
  target.focus();
}

setTheme(localStorage.getItem("theme") ?? "");
byId("theme").addEventListener("change", (event) => setTheme(event.target.value));
byId("project").addEventListener("change", switchProject);
byId("project").addEventListener("focus", () => listProjects(current.project));
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("beforeunload", (event) => {
  if (current.view.mayLeave?.() === false) event.preventDefault();
});
addEventListener("unhandledrejection", (event) => announce(event.reason.message));
await route();
setTimeout(poll, POLL_MILLISECONDS);
