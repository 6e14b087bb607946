// Makes tables that sort and filter, and draw one page of rows at a time.

const PAGE_ROWS = 20;
const FEWEST_TO_FILTER = 4;
const collator = new Intl.Collator("en", {numeric: true});

/**
 * Makes a table. Its rows may be anything that its columns can read. A column has a title and text(row).
 * It may also have value(row), a number or null to sort by, and cell(row), to show in place of the text.
 * between goes under the filter, and onRows is told which rows pass it, in their order.
 */
function table({name, columns, rows = [], pageRows = PAGE_ROWS, between, onRows, empty = "None."}) {
  let sort = null; // or {column, direction}
  let page = 0;
  let passing = [];
  const searchTexts = new Map();

  const filter = el("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter: ${name}`,
    oninput() {
      arrange();
      announce(tally.textContent);
    },
  });
  const tally = el("span", {class: "quiet"});
  const tools = el("div", {class: "tools"}, filter, tally);
  const headers = columns.map(column =>
    column.title
      ? el(
          "th",
          {scope: "col"},
          button(column.title, () => sortBy(column)),
        )
      : el("td"),
  );
  const body = el("tbody");
  const place = el("span", {class: "quiet"});
  const previous = button("Previous", () => turnTo(page - 1));
  const next = button("Next", () => turnTo(page + 1));
  const pager = el("div", {class: "tools pager"}, previous, next, place);
  const element = el(
    "div",
    {class: "table"},
    tools,
    between,
    el(
      "div",
      {class: "scroll", tabindex: 0, role: "group", "aria-label": name},
      el("table", {"aria-label": name}, columns.some(c => c.title) && el("thead", {}, el("tr", {}, headers)), body),
    ),
    pager,
  );

  /** Sorts upwards, then downwards, and then restores the first order. */
  function sortBy(column) {
    if (sort?.column !== column) {
      sort = {column, direction: 1};
    } else {
      sort = sort.direction === 1 ? {column, direction: -1} : null;
    }
    headers.forEach(header => header.removeAttribute("aria-sort"));
    if (sort) {
      headers[columns.indexOf(column)].setAttribute("aria-sort", sort.direction === 1 ? "ascending" : "descending");
    }
    arrange();
  }

  function searchText(row) {
    if (!searchTexts.has(row)) {
      searchTexts.set(
        row,
        columns
          .map(column => column.text(row))
          .join(" ")
          .toLowerCase(),
      );
    }
    return searchTexts.get(row);
  }

  function arrange() {
    const words = searchWords(filter.value);
    passing = rows.filter(row => words.every(word => searchText(row).includes(word)));
    if (sort) {
      passing = sortedRows(passing, sort);
    }
    tools.hidden = rows.length < FEWEST_TO_FILTER && words.length === 0;
    fill(tally, words.length > 0 && `${passing.length} of `, count(rows.length, "row"));
    turnTo(0);
    onRows?.(passing);
  }

  function turnTo(wanted) {
    const last = Math.max(0, Math.ceil(passing.length / pageRows) - 1);
    page = Math.max(0, Math.min(last, wanted));
    const shown = passing.slice(page * pageRows, (page + 1) * pageRows);
    if (body.contains(document.activeElement)) {
      // The focus would be lost with its row.
      body.closest(".scroll").focus({preventScroll: true});
    }
    fill(
      body,
      shown.map(row =>
        el(
          "tr",
          {},
          columns.map(column => tableCell(column, row)),
        ),
      ),
    );
    if (shown.length === 0) {
      fill(
        body,
        el("tr", {}, el("td", {colspan: columns.length, class: "quiet"}, rows.length ? "No row matches." : empty)),
      );
    }
    pager.hidden = last === 0;
    previous.ariaDisabled = page === 0; // Unlike a disabled button, it keeps the focus.
    next.ariaDisabled = page === last;
    fill(place, `${page * pageRows + 1} to ${page * pageRows + shown.length} of ${passing.length}`);
  }

  arrange();
  return Object.assign(element, {
    setRows(newRows) {
      rows = newRows;
      searchTexts.clear();
      arrange();
    },
  });
}

function tableCell(column, row) {
  const text = column.text(row);
  return el("td", {class: text.length > 40 ? "long" : undefined}, column.cell ? column.cell(row) : text);
}

/** Sorts by value, and by text where there is none. Those rows come last in either direction. */
function sortedRows(rows, {column, direction}) {
  const keyed = rows.map(row => {
    const text = column.text(row);
    return {row, text, value: column.value ? column.value(row) : leadingValue(text)};
  });
  keyed.sort((a, b) => {
    if (a.value === null && b.value === null) {
      return direction * collator.compare(a.text, b.text);
    }
    if (a.value === null || b.value === null) {
      return a.value === null ? 1 : -1;
    }
    return direction * (a.value - b.value);
  });
  return keyed.map(({row}) => row);
}

/** Makes a table of a Table in the report's data. If opens(i) is given, the first cell of row i links to that state. */
function dataTable(data, {name = data.title || "Figures", opens, rows, run = state.run} = {}) {
  const {columns = []} = data;
  if (!columns[0]?.texts?.length) {
    return null;
  }
  if (columns.length === 2 && !columns[0].title) {
    const [labels, values] = columns;
    return figureList(
      labels.texts.map((label, i) => [label, linked(values.texts[i], run)]),
      "totals",
    );
  }
  const readers = columns
    .filter(column => column.texts.some(Boolean))
    .map((column, n) => ({
      title: column.title,
      text: i => column.texts[i],
      value: column.values && (i => column.values[i]),
      cell: i => (opens && n === 0 ? link(opens(i), column.texts[i]) : linkedCell(column.texts[i], column.title, run)),
    }));
  return [
    table({name, columns: readers, rows: rows ?? [...columns[0].texts.keys()]}),
    data.note && note(prose(data.note, run)),
  ];
}

function titledTables(tables = [], run = state.run) {
  return tables.map(data => [data.title && el("h3", {}, data.title), dataTable(data, {run})]);
}

/** Shows one row of a Table as labelled figures, less the first cell, which is its name. */
function rowFigures({columns = []}, row) {
  return figureList(columns.slice(1).map(column => [column.title, linkedCell(column.texts[row], column.title)]));
}

function figureList(pairs, look = "figures") {
  return el(
    "dl",
    {class: look},
    pairs
      .filter(([, value]) => [value].flat().some(Boolean))
      .map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))),
  );
}
