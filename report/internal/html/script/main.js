// Puts the page together, and keeps it in step with the hash.

const explorer = el("div", {class: "on-screen"});

function assemble() {
  // The script shows these printed sections anew from the data, so only paper still gets them.
  for (const [selector, data] of [
    ["#run, #findings", courses],
    ["#changes", changes],
  ]) {
    all(selector).forEach(printed => printed.classList.toggle("on-paper", data.length > 0));
  }
  shownSections().forEach(enhance);

  if (settingsInTables.size < settings.length && settings.length > 1) {
    const name = "Every " + report.sweep.table.columns[0].title.toLowerCase(); // which is "setting" or "seed"
    const section = document.querySelector("#settings") ?? document.querySelector("#details");
    section?.append(
      el(
        "div",
        {class: "on-screen"},
        el("h3", {}, name),
        dataTable(report.sweep.table, {name, opens: setting => ({setting}), run: NONE}),
      ),
    );
  }
  if (changes.length > 0) {
    document
      .getElementById("changes")
      .after(el("div", {class: "on-screen"}, section("measures", "What changed", comparisonView())));
  }
  document.querySelector("main").insertBefore(explorer, document.querySelector("#run, #warnings, #origin"));
  if (courses.length + settings.length > 0) {
    document.querySelector(".masthead").append(searchBox());
  }
}

function showCourse() {
  fill(explorer, courses.length > 0 && courseSections());
  listSections();
}

stateListeners.push(before => {
  const changed = (...keys) => keys.some(key => before[key] !== state[key]);
  tip.remove();
  if (changed("run")) {
    showCourse();
  }
  if (changed("run", ...SUBJECTS)) {
    showPanel();
  }
  forgetRemoved();
  if (changed("from", "to", "clock") && !changed("run")) {
    redrawAll();
  }
});

assemble();
showCourse();
showPanel();
showSection(state.at);
addEventListener("scroll", markSectionInView, {passive: true});
