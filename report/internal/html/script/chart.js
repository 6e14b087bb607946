// Draws values over time, with uPlot. The legend gives each series' range in the stretch or, while the pointer
// is over any chart, its value at that moment.

const CHART_HEIGHT = 190;
const PEN_COLOURS = 7;
const PEN_DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 6]]; // which tell series apart without colour

/** Gives how many of some rising times are at or before a moment. */
function countUpTo(times, seconds) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= seconds) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

function valueAt(series, seconds) {
  return series.values[countUpTo(series.seconds, seconds) - 1] ?? 0;
}

/** Gives the times in a stretch at which any series steps, and each one's value then. A dip of no length is kept. */
function aligned(allSeries, {from, to}) {
  const next = allSeries.map(series => countUpTo(series.seconds, from));
  const times = [from];
  const columns = allSeries.map(series => [valueAt(series, from)]);
  const soonest = () => Math.min(...allSeries.map((series, n) => series.seconds[next[n]] ?? Infinity));
  for (let time = soonest(); time <= to; time = soonest()) {
    times.push(time);
    allSeries.forEach((series, n) =>
      columns[n].push(series.seconds[next[n]] === time ? series.values[next[n]++] : columns[n].at(-1)),
    );
  }
  times.push(to);
  columns.forEach(column => column.push(column.at(-1)));
  return {times, columns};
}

function extremes(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Puts each column on top of those before it. */
function stacked(columns) {
  let sums = [];
  return columns.map(column => (sums = column.map((value, i) => value + (sums[i] ?? 0))));
}

function swatch(pen) {
  return svg(
    "svg",
    {viewBox: "0 0 28 8", class: "pen", "aria-hidden": true},
    svg("path", {
      d: "M0 4H28",
      stroke: `var(--pen${pen % PEN_COLOURS})`,
      "stroke-width": 2.5,
      "stroke-dasharray": PEN_DASHES[pen % PEN_DASHES.length].join(" ") || undefined,
    }),
  );
}

function pointAt(seconds) {
  all(".chart").forEach(chart => chart.showMoment(seconds));
}

/** Makes a figure of a Chart in the report's data. */
function timeChart(chart, title = chart.title) {
  const allSeries = chart.series.map(series => ({
    ...series,
    seconds: series.seconds ?? [],
    values: series.values ?? [],
  }));
  const readouts = allSeries.map(() => el("b"));
  const cursor = el("div", {class: "cursor", hidden: ""}, el("span"));
  const area = el("div", {
    class: "area",
    tabindex: 0,
    role: "application",
    "aria-roledescription": "chart",
    "aria-label": `${chart.title}. Plus and minus zoom, and the arrows move.`,
    onkeydown: onZoomKey,
  });
  const figure = el(
    "figure",
    {class: "chart"},
    el("h3", {}, title),
    el("figcaption", {}, prose(chart.note ?? ""), chart.parts && allSeries.length > 1 && " The parts are stacked."),
    area,
    el(
      "ul",
      {class: "legend"},
      allSeries.map((series, n) => el("li", {}, swatch(n), linkedCell(series.name, chart.title), " ", readouts[n])),
    ),
  );
  let plot = null;
  let ranges = [];

  figure.showMoment = seconds => {
    cursor.hidden = seconds === null;
    allSeries.forEach((series, n) =>
      fill(readouts[n], seconds === null ? ranges[n] : amount(chart.unit, valueAt(series, seconds))),
    );
    if (seconds !== null) {
      const share = (seconds - stretch().from) / (stretch().to - stretch().from);
      cursor.style.left = 100 * share + "%";
      cursor.classList.toggle("late", share > 0.5);
      fill(cursor.firstChild, moment(seconds));
    }
  };

  following(figure, () => {
    ranges = aligned(allSeries, stretch()).columns.map(column =>
      [...new Set(extremes(column).map(value => amount(chart.unit, value)))].join(" to "),
    );
    figure.showMoment(null);
  });
  drawnInView(area, width => {
    const {times, columns} = aligned(allSeries, stretch());
    plot?.destroy();
    const heights = chart.parts ? stacked(columns) : columns;
    plot = new uPlot(plotOptions(chart, heights, width), [times, ...heights], area);
    plot.over.append(cursor, ...eventMarks());
    zoomable(plot.over, {point: pointAt});
  });
  area.addEventListener("forgotten", () => plot?.destroy());
  return figure;
}

/** Marks the scripted events in the stretch, by their numbers in the table of events. */
function eventMarks() {
  const {from, to} = stretch();
  const marks = [];
  let last = -1;
  (currentCourse().events ?? []).forEach((event, i) => {
    const share = (event.seconds - from) / (to - from);
    if (event.seconds > 0 && share >= 0 && share <= 1 && share - last > 0.05) {
      // Closer numbers would overlap.
      const mark = el("div", {class: "event"}, el("span", {title: event.text}, i + 1));
      mark.style.left = 100 * share + "%";
      marks.push(mark);
      last = share;
    }
  });
  return marks;
}

function plotOptions(chart, columns, width) {
  const {from, to} = stretch();
  const [low, high] = extremes(columns.flatMap(extremes));
  // An axis from zero shows how much a dip matters, but would hide one of a few percent.
  const floor = !chart.parts && low < high && low > 0.95 * high ? low - (high - low) / 4 : Math.min(0, low);
  const timeTicks = ticks({from, to}, width - 80);
  const axis = {
    stroke: colour("quiet"),
    font: "12px system-ui, sans-serif",
    ticks: {show: false},
    grid: {stroke: colour("grid"), width: 1},
  };
  const label = value => (chart.unit === "usd" && high < 0.1 ? "$" + value.toFixed(3) : amount(chart.unit, value));
  const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap(size => [size, 2 * size, 5 * size]);
  const isWhole = chart.unit === "count" && columns.every(column => column.every(Number.isInteger));
  const wash = pen => colour("pen" + (pen % PEN_COLOURS)) + (chart.parts ? "44" : "14");
  return {
    width,
    height: CHART_HEIGHT,
    padding: [18, 24, 0, 0],
    legend: {show: false},
    cursor: {show: false},
    select: {show: false},
    scales: {x: {time: false, range: [from, to]}, y: {range: [floor, high + (high - floor) / 20 || 1]}},
    axes: [
      {
        ...axis,
        size: 28,
        gap: 8,
        splits: () => timeTicks.map(t => t.seconds),
        values: () => timeTicks.map(t => t.label),
      },
      {
        ...axis,
        size: Math.max(48, 14 + 7.5 * label(high).length),
        space: 28,
        values: (_, values) => values.map(label),
        ...(isWhole && {incrs: wholeSteps}),
      },
    ],
    series: [
      {},
      ...columns.map((_, pen) => ({
        stroke: colour("pen" + (pen % PEN_COLOURS)),
        width: 1.75,
        points: {show: false},
        dash: PEN_DASHES[pen % PEN_DASHES.length].map(length => length * devicePixelRatio),
        fill: pen === 0 ? wash(pen) : undefined,
        paths: uPlot.paths.stepped({align: 1}),
      })),
    ],
    bands: chart.parts ? columns.slice(1).map((_, n) => ({series: [n + 2, n + 1], fill: wash(n + 1)})) : [],
  };
}

function chartGrid(figures) {
  return figures.length > 0 && el("div", {class: "pair"}, figures);
}

function charts(list = []) {
  return chartGrid(list.map(chart => timeChart(chart)));
}
