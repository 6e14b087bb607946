// Brings the printed report to life: links on its names and marks, tables that sort, and buttons that copy.
// What it says of a run is about the first of the courses.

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
      mark.prepend(svg("circle", {r: 8})); // It is unseen, and easier to hit than the symbol.
      mark.parentNode.append(svg("a", {href: hashOf({setting})}, mark.querySelector("title"), mark));
    }
  }
}

function linkNames(within) {
  for (const element of all("p, li, .share span", within).filter(e => !e.closest(".plot"))) {
    for (const text of [...element.childNodes].filter(child => child instanceof Text)) {
      text.replaceWith(el("span", {}, linked(text.data, 0)));
    }
  }
}

function enhanceTable(printed) {
  const titles = all("thead tr > *", printed).map(header => header.textContent);
  const rows = all("tbody tr", printed).map(tr => all("td", tr).map(td => td.textContent));
  const name = all("h2, h3", printed.closest("section")).findLast(
    heading => heading.compareDocumentPosition(printed) & Node.DOCUMENT_POSITION_FOLLOWING,
  ).textContent;
  const settingOf = new Map(rows.map(row => [row, settingOfRow(name, titles, row)]));
  [...settingOf.values()].filter(i => i !== undefined).forEach(i => settingsInTables.add(i));
  const columns = rows[0].map((_, n) => ({
    title: titles[n] ?? "",
    text: row => row[n],
    cell(row) {
      const setting = n === 0 ? settingOf.get(row) : undefined;
      return setting === undefined
        ? linkedCell(row[n], titles[n] ?? "", 0)
        : withAttributes(link({setting}, row[0]), {title: settings[setting].name});
    },
  }));
  const live = table({name, columns, rows, pageRows: 50});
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
