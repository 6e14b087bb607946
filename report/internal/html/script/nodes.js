// Shows the nodes that exist in the stretch of time, as a timeline and as a table, which share a filter and an order.

// These are in the order of result.Phase. They differ in thickness and pattern as well as in colour.
const PHASE_LOOKS = [
  {name: "launching", thickness: 0.9},
  {name: "current", thickness: 0.2},
  {name: "outdated", thickness: 0.45},
  {name: "tainted", thickness: 0.6},
  {name: "failed", thickness: 1},
  {name: "interrupted", thickness: 0.9},
  {name: "waiting", thickness: 0.7},
  {name: "draining", thickness: 1},
  {name: "terminating", thickness: 0.9},
];

const lives = new WeakMap();

/** Gives a node's phases as spans. */
function lifeOf(node) {
  if (!lives.has(node)) {
    lives.set(
      node,
      spanList(node.spans).map((span, i) => ({...span, phase: node.phases[i], look: PHASE_LOOKS[node.phases[i]]})),
    );
  }
  return lives.get(node);
}

function drainSeconds(node) {
  const drains = lifeOf(node).filter(span => span.look.name === "draining");
  return drains.length > 0 ? drains.reduce((seconds, span) => seconds + span.to - span.from, 0) : null;
}

function holdersOf(node) {
  return [...new Set(node.spans.causes)].filter(cause => cause !== NONE);
}

function nodeColumns() {
  const {pools, workloads, offerings, causes} = currentCourse();
  const offering = node => offerings?.[node.offering] ?? {};
  const poolName = node => pools?.[node.pool]?.name ?? "";
  const evictions = node => (node.evictions ?? []).reduce((a, b) => a + b, 0);
  const began = node => node.spans.from[0];
  const ended = node => (node.gone ? node.spans.to.at(-1) : null);
  return [
    {title: "Node", text: node => node.name, value: () => null, cell: node => linkTo("node", node.name)},
    {title: "Pool", text: poolName, cell: node => poolName(node) && linkTo("pool", poolName(node))},
    {title: "Type", text: node => offering(node).instanceType ?? ""},
    {title: "Zone", text: node => offering(node).zone ?? ""},
    {title: "Capacity", text: node => offering(node).capacityType ?? ""},
    {title: "Price", text: node => offering(node).price ?? "", value: node => offering(node).usdPerHour ?? null},
    {
      title: "Launched",
      text: node => (node.starting ? "before the run" : moment(began(node))),
      value: node => (node.starting ? -1 : began(node)),
    },
    {title: "Gone", text: node => (ended(node) === null ? "" : moment(ended(node))), value: ended},
    {title: "Why", text: node => node.went ?? ""},
    {
      title: "Drain",
      text: node => (drainSeconds(node) === null ? "" : duration(drainSeconds(node))),
      value: drainSeconds,
    },
    {title: "Evictions", text: node => (workloads ? String(evictions(node)) : "")}, // A real log does not count them.
    {
      title: "Held by",
      text: node =>
        holdersOf(node)
          .map(cause => causes[cause].text)
          .join(", "),
      cell: node => commaSeparated(holdersOf(node).map(causeLink)),
    },
  ];
}

function nodeLanes() {
  const {phases, causes} = currentCourse();
  return lanes({
    name: "Timeline of nodes",
    spans: lifeOf,
    label: node => linkTo("node", node.name),
    describe: (node, span) =>
      `${node.name}: ${phases[span.phase]} for ${duration(span.to - span.from)} from ` +
      moment(span.from) +
      (span.cause === NONE ? "" : `, held by ${causes[span.cause].text}`),
  });
}

function phaseLegend(nodes) {
  const used = [...new Set(nodes.flatMap(node => node.phases))].sort((a, b) => a - b);
  return el(
    "ul",
    {class: "legend"},
    used.map(phase => {
      const {name, thickness} = PHASE_LOOKS[phase];
      const sample = svg("rect", {class: name, y: 8 * (1 - thickness), width: 28, height: 16 * thickness});
      return el(
        "li",
        {},
        svg("svg", {class: "phase", viewBox: "0 0 28 16", "aria-hidden": true}, sample),
        currentCourse().phases[phase],
      );
    }),
  );
}

/** Draws all of many nodes at once, to show the rollout's shape. A tap scrolls the timeline to that place. */
function nodeOverview(timeline) {
  const height = 160;
  const canvas = el("canvas", {role: "img", "aria-label": "All the nodes of the timeline below, at once"});
  const surface = el("div", {class: "picture"}, canvas);
  const caption = note();
  const element = el("div", {class: "overview"}, caption, surface);
  let nodes = [];
  zoomable(surface, {
    point() {},
    tap: event => timeline.scrollToShare((event.clientY - surface.getBoundingClientRect().top) / height),
  });
  drawnInView(surface, width => {
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    const pen = canvas.getContext("2d");
    const shown = stretch();
    const colours = PHASE_LOOKS.map(look => colour(look.name));
    const pale = colour("current-area");
    const rowHeight = canvas.height / nodes.length;
    // Many nodes may share a row of pixels, so the brief phases go on top of the long ones.
    for (const long of [true, false]) {
      nodes.forEach((node, row) =>
        lifeOf(node).forEach(span => {
          const at = placed(span, shown, canvas.width);
          if (at && long === ["current", "outdated"].includes(span.look.name)) {
            pen.fillStyle = span.look.name === "current" ? pale : colours[span.phase];
            pen.fillRect(
              at.left,
              Math.floor(row * rowHeight),
              at.width,
              Math.ceil(rowHeight > 3 ? rowHeight - 1 : rowHeight),
            );
          }
        }),
      );
    }
  });
  return Object.assign(element, {
    setRows(rows) {
      nodes = rows;
      element.hidden = rows.length <= 2 * MOST_LANES_IN_VIEW;
      fill(caption, `All ${rows.length} at once. Click or tap to scroll the timeline there.`);
      redraw(surface);
    },
  });
}

function nodesView(nodes) {
  if (nodes.length === 0) {
    return null;
  }
  const timeline = nodeLanes();
  const overview = nodeOverview(timeline);
  const list = table({
    name: "Nodes",
    pageRows: 10,
    empty: "No node exists in this stretch.",
    columns: nodeColumns().filter(column => nodes.some(column.text)),
    between: [overview, timeline, phaseLegend(nodes)],
    onRows(rows) {
      overview.setRows(rows);
      timeline.setRows(rows);
    },
  });
  return following(list, () => {
    const {from, to} = stretch();
    list.setRows(nodes.filter(node => node.spans.from[0] <= to && node.spans.to.at(-1) >= from));
  });
}
