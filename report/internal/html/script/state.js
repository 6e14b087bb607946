// Holds the report's data, and what the reader is looking at. The latter lives in the URL's hash, as in
// #run=0&from=60&to=120&node=NAME, so that Back, Forward and shared links work.

const report = JSON.parse(document.getElementById("data").textContent);
const courses = report.courses ?? [];
const settings = report.sweep?.settings ?? [];
const changes = report.comparison?.changes ?? [];

/** The index of nothing. */
const NONE = -1;

/** What can be opened in the panel, one at a time. */
const SUBJECTS = ["setting", "change", "pool", "node", "workload", "cause"];

let state = stateOf(location.hash);
const stateListeners = [];

/** Reads a hash. A plain one, such as #warnings, is the section to be at. */
function stateOf(hash) {
  const text = hash.slice(1);
  const read = text.includes("=") ? Object.fromEntries(new URLSearchParams(text)) : {at: text || undefined};
  const run = Number(read.run);
  return {...read, run: courses[run] ? run : 0};
}

function hashOf(values) {
  return "#" + new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));
}

function currentCourse() {
  return courses[state.run];
}

/** Changes part of the state. Back undoes it, unless it replaces the last change. */
function go(change, {replace = false} = {}) {
  const next = {...state, at: undefined};
  if (change.run !== undefined && change.run !== state.run) {
    next.from = next.to = undefined;
  }
  if ("at" in change || SUBJECTS.some(kind => kind in change)) {
    SUBJECTS.forEach(kind => delete next[kind]);
  }
  const url = location.href.split("#")[0] + hashOf({...next, ...change});
  if (replace || url === location.href) {
    history.replaceState(null, "", url);
  } else {
    history.pushState(null, "", url);
  }
  adoptHash();
}

function adoptHash() {
  const before = state;
  state = stateOf(location.hash);
  if (hashOf(before) !== hashOf(state)) {
    stateListeners.forEach(listener => listener(before));
  }
}

/** Makes a link that changes the state. */
function link(change, ...children) {
  return el("a", {href: hashOf(change)}, children);
}

addEventListener("popstate", adoptHash);

// A link names only what it changes, so following it keeps the rest, such as the zoom.
document.addEventListener("click", event => {
  const href = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) {
    return;
  }
  event.preventDefault();
  const change = stateOf(href);
  if (!new URLSearchParams(href.slice(1)).has("run")) {
    delete change.run;
  }
  go(change);
  showSection(change.at);
});
