// Shows a comparison: each measure on both sides, and behind it each pair of runs.

const MOST_CHANGES_DRAWN = 8;

function judgementBadge(change) {
  return el(
    "span",
    {class: `badge ${change.fails ? "fails" : change.judgement}`},
    change.judgement,
    change.fails && ", fails the gate",
  );
}

/** Draws both sides on one scale: a bar for the mean, and a dot for each run. */
function sideBars(change) {
  const sides = [
    ["base", change.base, change.baseValues ?? []],
    ["new", change.new, change.newValues ?? []],
  ];
  const [low, high] = extremes([0, ...sides.flatMap(([, mean, values]) => [mean, ...values])]);
  const across = value => (100 * (value - low)) / (high - low || 1);
  return sides.map(([side, mean, values]) =>
    el(
      "div",
      {class: `side ${side}`},
      el("span", {}, side),
      svg(
        "svg",
        {"aria-hidden": true},
        svg("rect", {
          x: across(Math.min(0, mean)) + "%",
          width: Math.abs(across(mean) - across(0)) + "%",
          height: "100%",
        }),
        [...new Set(values)].map(value => svg("circle", {cx: across(value) + "%", cy: "50%", r: 3})),
      ),
      el("b", {}, amount(change.unit, mean)),
    ),
  );
}

function comparisonView() {
  const moved = [...changes.entries()].filter(([, change]) => !["same", "noise"].includes(change.judgement));
  const cards = moved
    .slice(0, MOST_CHANGES_DRAWN)
    .map(([i, change]) =>
      el(
        "figure",
        {class: "card"},
        el("h3", {}, link({change: i}, capitalized(change.title)), " ", judgementBadge(change)),
        sideBars(change),
        el("figcaption", {}, prose(change.text)),
      ),
    );
  return [
    note(
      `Base is ${report.comparison.base}, and new is ${report.comparison.new}.`,
      cards.length > 0 && " A bar is the mean of the runs, and a dot is one run.",
    ),
    chartGrid(cards),
    dataTable(report.comparison.table, {name: "Measures compared", opens: i => ({change: i})}),
  ];
}

function changeDetails(change) {
  const {unit, baseValues = [], newValues = []} = change;
  const signed = value => (value > 0 ? "+" : "") + amount(unit, value);
  const column = (title, value, write = v => amount(unit, v)) => ({title, value, text: i => write(value(i))});
  return [
    el("p", {}, judgementBadge(change), " ", prose(change.text)),
    change.edits && el("p", {}, prose(change.edits)),
    sideBars(change),
    baseValues.length > 0 &&
      baseValues.length === newValues.length && [
        el("h3", {}, "Each pair of runs"),
        table({
          name: "Each pair of runs",
          rows: [...baseValues.keys()],
          columns: [
            column("Pair", i => i + 1, String),
            column("Base", i => baseValues[i]),
            column("New", i => newValues[i]),
            column("Change", i => newValues[i] - baseValues[i], signed),
          ],
        }),
      ],
  ];
}
