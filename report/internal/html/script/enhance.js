// Brings the printed report to life: links on its names and marks, tables that sort, and buttons that copy.
// What it says of a run is about the first of the courses.

/** Gives the setting whose name a tip begins with, if any. */
function settingOfTip(tip) {
  let found = settings.length === 1 ? 0 : undefined;
  for (const end of tip.matchAll(/[:(,;] ?|$/g)) {
    found = settingIndex.get(tip.slice(0, end.index).trim()) ?? found;
  }
  return found;
}

/** Gives the setting that a row's first cells spell out under their titles, as in "budget 1, interval 0s". */
function settingOfRow(titles, texts) {
  const parts = texts.map((text, i) => `${titles[i]} ${text}`.toLowerCase());
  const names = parts.map((_, i) => parts.slice(0, i + 1).join(", "));
  return names.map(name => settingsByLowerName.get(name)).findLast(setting => setting !== undefined);
}

const settingsByLowerName = new Map([...settingIndex].map(([name, i]) => [name.toLowerCase(), i]));

/** The settings that have a row in some printed table. */
const settingsInTables = new Set();

function linkSettings(within) {
  for (const cell of all(".heat td[title]", within)) {
    const setting = settingOfTip(cell.title);
    if (setting !== undefined) {
      fill(cell, link({setting}, el("span", {class: "unseen"}, settings[setting].name, ": "), [...cell.childNodes]));
    }
  }
  for (const mark of all(".mark > g", within)) {
    const tip = mark.querySelector("title").textContent;
    const setting = settingOfTip(tip);
    if (setting !== undefined) {
      mark.closest("[role=img]")?.setAttribute("role", "group"); // An image's links are hidden from screen readers.
      const label = [...all("text", mark).map(text => text.textContent), tip].join(" ");
      mark.prepend(svg("circle", {r: 8})); // It is unseen, and easier to hit than the symbol.
      mark.parentNode.append(svg("a", {href: hashOf({setting}), "aria-label": label}, mark));
    }
  }
}

function linkNames(within) {
  for (const element of all("p, li, figcaption, .share span", within).filter(e => !e.closest(".plot"))) {
    for (const text of [...element.childNodes].filter(child => child instanceof Text)) {
      text.replaceWith(el("span", {}, linked(text.data, 0)));
    }
  }
}

function enhanceTable(printed) {
  const titles = all("thead tr > *", printed).map(header => header.textContent);
  const rows = all("tbody tr", printed).map(tr => all("td", tr).map(td => td.textContent));
  rows.map(row => settingOfRow(titles, row)).filter(i => i !== undefined).forEach(i => settingsInTables.add(i));
  const columns = rows[0].map((_, n) => ({
    title: titles[n] ?? "",
    text: row => row[n],
    cell(row) {
      const setting = n === 0 ? settingOfRow(titles, row) : undefined;
      return setting === undefined ? linkedCell(row[n], titles[n] ?? "", 0) :
        withAttributes(link({setting}, row[0]), {"aria-label": settings[setting].name});
    },
  }));
  const heading = all("h2, h3", printed.closest("section"))
    .findLast(h => h.compareDocumentPosition(printed) & Node.DOCUMENT_POSITION_FOLLOWING);
  const live = table({name: heading?.textContent ?? "Figures", columns, rows});
  live.classList.add("on-screen");
  printed.classList.add("on-paper");
  printed.after(live);
}

function enhance(printedSection) {
  linkNames(printedSection);
  linkSettings(printedSection);
  for (const pre of all("pre", printedSection)) {
    pre.replaceWith(copyable(pre.cloneNode(true)));
  }
  all(".scroll:has(> table:not(.heat))", printedSection).forEach(enhanceTable);
}
