// Lists the sections, marks the one in view, and finds anything by its name.

const MOST_FOUND = 12;
const contents = document.querySelector("nav ul");

function shownSections() {
  return all("main section[id]").filter(element => !element.closest(".on-paper"));
}

function listSections() {
  fill(
    contents,
    shownSections().map(element =>
      el("li", {}, el("a", {href: "#" + element.id}, element.querySelector("h2").textContent)),
    ),
  );
  markSectionInView();
}

function markSectionInView() {
  const sections = shownSections();
  const current = sections.findLast(element => element.getBoundingClientRect().top < 200) ?? sections[0];
  for (const entry of all("a", contents)) {
    const isCurrent = entry.hash === "#" + current.id;
    if (isCurrent && !entry.ariaCurrent) {
      contents.scrollLeft = entry.offsetLeft - contents.clientWidth / 3;
    }
    entry.ariaCurrent = isCurrent ? "location" : null;
  }
}

/** Scrolls to a section, and moves the focus there for those who use a keyboard. */
function showSection(id) {
  const element = id && document.getElementById(id);
  if (element) {
    element.tabIndex = -1;
    element.focus({preventScroll: true});
    element.scrollIntoView();
  }
}

function findByName(text) {
  const words = searchWords(text);
  const known = catalogue(state.run);
  const things = [
    ...["pool", "workload", "node"].flatMap(kind =>
      [...known[kind].keys()].map(name => ({kind, name, target: {run: state.run, [kind]: name}})),
    ),
    ...settings.map(({name}, setting) => ({kind: "setting", name, target: {setting}})),
  ];
  return things.filter(({name}) => words.every(word => name.toLowerCase().includes(word)));
}

function searchBox() {
  const results = el("ul", {class: "found", hidden: "", onclick: () => (results.hidden = true)});
  const input = el("input", {
    type: "search",
    placeholder: "Find by name",
    oninput: show,
    "aria-label": "Find a pool, workload, node or setting by name",
  });

  function show() {
    const found = findByName(input.value);
    const tally = found.length > MOST_FOUND ? `The first ${MOST_FOUND} of ${found.length}` : `${found.length} found`;
    results.hidden = input.value.trim() === "";
    fill(
      results,
      found
        .slice(0, MOST_FOUND)
        .map(({kind, name, target}) => el("li", {}, link(target, name, " ", el("small", {}, kind)))),
      el("li", {class: "quiet"}, tally),
    );
    announce(tally);
  }

  function onkeydown(event) {
    const stops = [input, ...all("a", results)];
    const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (step) {
      event.preventDefault();
      results.hidden = stops.length === 1;
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input && !results.hidden) {
      event.preventDefault();
      input.focus();
      stops[1]?.click();
    } else if (event.key === "Escape") {
      input.focus();
      results.hidden = true;
    }
  }

  const box = el("div", {class: "search", role: "search", onkeydown}, input, results);
  for (const kind of ["pointerdown", "focusin"]) {
    document.addEventListener(kind, event => (results.hidden ||= !box.contains(event.target)));
  }
  return box;
}
