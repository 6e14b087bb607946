// Draws a timeline with a lane for each of any number of things. Only the lanes in view exist.

const MOST_LANES_IN_VIEW = 16;
const SPARE_LANES = 3; // on either side, so that scrolling shows no gap
const BAR_HEIGHT = 18;

const tip = el("div", {class: "tip", "aria-hidden": true});

function showTip(text, event) {
  if (!text) {
    tip.remove();
    return;
  }
  (event.target.closest("dialog") ?? document.body).append(fill(tip, text));
  const left = Math.max(8, Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 8));
  Object.assign(tip.style, {left: left + "px", top: event.clientY - tip.offsetHeight - 12 + "px"});
}

/**
 * Makes a timeline, whose setRows takes the things to show. label(row) holds a link, which a tap on the lane follows.
 * spans(row) gives a list of {from, to, look}, and describe(row, span) tells of one. A look is {name, thickness}.
 * With labelsAbove, each label has a line to itself.
 */
function lanes({name, label, spans, describe, labelsAbove = false}) {
  const height = labelsAbove ? 46 : 24;
  const drawn = new Map(); // from a row's place to its lane
  let rows = [];

  const axis = el("div", {class: "axis", "aria-hidden": true});
  const list = el("div", {role: "list"});
  const surface = el("div", {class: "surface"});
  const sheet = el("div", {class: "sheet"}, list, surface);
  const view = el(
    "div",
    {class: "view", tabindex: 0, role: "group", "aria-label": name, onscroll: drawLanes, onkeydown: onZoomKey},
    axis,
    sheet,
  );
  const element = el("div", {class: labelsAbove ? "lanes above" : "lanes"}, view);
  // Half a lane shows that there are more.
  view.style.maxHeight = height * ((labelsAbove ? MOST_LANES_IN_VIEW / 2 : MOST_LANES_IN_VIEW) + 0.5) + 30 + "px";

  const placeAt = event => Math.floor((event.clientY - sheet.getBoundingClientRect().top) / height);
  zoomable(surface, {
    point(seconds, event) {
      const row = rows[placeAt(event)];
      const slack = (2 * (stretch().to - stretch().from)) / surface.clientWidth;
      const near =
        seconds === null || row === undefined
          ? []
          : spans(row).filter(span => span.from - slack <= seconds && seconds <= span.to + slack);
      const span = near.find(({from, to}) => from <= seconds && seconds <= to) ?? near[0];
      showTip(span && describe(row, span), event);
    },
    tap(event) {
      tip.remove();
      drawn.get(placeAt(event))?.querySelector("a")?.click();
    },
  });

  function lane(place) {
    const made = el(
      "div",
      {class: "lane", role: "listitem", "aria-posinset": place + 1, "aria-setsize": rows.length},
      el("div", {class: "label"}, label(rows[place])),
      bars(spans(rows[place]), surface.clientWidth),
    );
    Object.assign(made.style, {top: place * height + "px", height: height + "px"});
    made.querySelector("a").tabIndex = -1; // Tab must get past thousands of lanes, and a table has the same links.
    return made;
  }

  function drawLanes() {
    const first = Math.max(0, Math.floor(view.scrollTop / height) - SPARE_LANES);
    const end = Math.min(rows.length, first + MOST_LANES_IN_VIEW + 2 * SPARE_LANES + 1);
    for (const [place, made] of [...drawn].filter(([place]) => place < first || place >= end)) {
      made.remove();
      drawn.delete(place);
    }
    for (let place = end - 1; place >= first; place--) {
      if (!drawn.has(place)) {
        drawn.set(place, list.insertBefore(lane(place), drawn.get(place + 1) ?? null));
      }
    }
  }

  drawnInView(element, () => {
    const {from, to} = stretch();
    fill(
      axis,
      el(
        "div",
        {},
        ticks({from, to}, surface.clientWidth).map(tick => {
          const mark = el("span", {}, tick.label);
          mark.style.left = (100 * (tick.seconds - from)) / (to - from) + "%";
          return mark;
        }),
      ),
    );
    if (list.contains(document.activeElement)) {
      view.focus({preventScroll: true});
    }
    drawn.clear();
    fill(list);
    drawLanes();
  });

  return Object.assign(element, {
    setRows(newRows) {
      rows = newRows;
      element.hidden = rows.length === 0;
      sheet.style.height = rows.length * height + "px";
      redraw(element);
    },
    scrollToShare(share) {
      view.scrollTop = share * rows.length * height - view.clientHeight / 2;
    },
  });
}

/** Gives where a span lies across a width of pixels, at least one wide, or null if it is outside the stretch. */
function placed(span, {from, to}, width) {
  if (span.to < from || span.from > to) {
    return null;
  }
  const x = seconds => Math.max(0, Math.min(width, (width * (seconds - from)) / (to - from)));
  return {left: x(span.from), width: Math.max(1, x(span.to) - x(span.from))};
}

/** Draws spans, with one path for all that have the same look. */
function bars(spans, width) {
  const shown = stretch();
  const paths = new Map();
  for (const span of spans) {
    const at = placed(span, shown, width);
    if (at) {
      const thickness = BAR_HEIGHT * span.look.thickness;
      const box = `M${at.left} ${(BAR_HEIGHT - thickness) / 2}h${at.width}v${thickness}h${-at.width}z`;
      paths.set(span.look.name, (paths.get(span.look.name) ?? "") + box);
    }
  }
  return svg(
    "svg",
    {height: BAR_HEIGHT, "aria-hidden": true},
    [...paths].map(([name, d]) => svg("path", {class: name, d})),
  );
}

/** Turns the columns of a Spans in the report's data into a list. */
function spanList({from = [], to = [], causes = []}) {
  return from.map((start, i) => ({from: start, to: to[i], cause: causes[i] ?? NONE}));
}

function overlap(span, {from, to}) {
  return Math.max(0, Math.min(span.to, to) - Math.max(span.from, from));
}

/** Makes the columns of a table of spans: when each began, as a link that zooms to it, and how long it lasted. */
function spanColumns() {
  return [
    {
      title: "From",
      text: s => moment(s.from),
      value: s => s.from,
      cell: s => stretchLink(s.from, s.to, moment(s.from)),
    },
    {title: "For", text: s => duration(s.to - s.from), value: s => s.to - s.from},
  ];
}
