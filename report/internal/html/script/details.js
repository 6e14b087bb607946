// Says what is behind one setting, pool, node, workload or cause.

/** Puts a heading over some content, or gives nothing if there is none. */
function titled(title, content) {
  return content && [el("h3", {class: "part"}, title), content];
}

function findingsOf(thing) {
  return titled("Findings", findingList((thing.findings ?? []).map(i => currentCourse().findings[i])));
}

function workloadTable(rows) {
  const {workloadTable: data, workloads} = currentCourse();
  return (
    rows.length > 0 &&
    dataTable(data, {name: "Workloads", rows, opens: i => ({run: state.run, workload: workloads[i].name})})
  );
}

function settingDetails(setting) {
  const hasCourse = setting.course !== NONE;
  const run = setting.course; // With no course, its names lead nowhere, since another run's figures would mislead.
  return [
    setting.role && el("p", {}, el("span", {class: "badge"}, setting.role)),
    paragraphs(setting.summary, run),
    hasCourse
      ? el("p", {}, el("a", {class: "action", href: hashOf({run, at: "course"})}, "Explore its run over time"))
      : setting.noCourse && note(prose(setting.noCourse)),
    setting.command && [note("This command reports on that run alone:"), command(setting.command)],
    titled("Findings", findingList(setting.findings, run)),
    titledTables(setting.tables, run),
  ];
}

function poolDetails(pool, index) {
  const {poolTable, nodes = [], workloads = []} = currentCourse();
  const waits = allWaits().filter(wait => wait.pool === pool.name);
  return [
    rowFigures(poolTable, index),
    paragraphs(pool.summary),
    findingsOf(pool),
    timeBar(),
    charts(pool.charts),
    titled("Waits", waitsView(waits, waits)),
    titled("Nodes", nodesView(nodes.filter(node => node.pool === index))),
    titled(
      "Workloads that ran here",
      workloadTable([...workloads.keys()].filter(i => workloads[i].pools?.includes(index))),
    ),
  ];
}

function workloadDetails(workload, index) {
  const {workloadTable: data, pools, causes, nodes = []} = currentCourse();
  const ranIn = (workload.pools ?? []).map(i => linkTo("pool", pools[i].name));
  return [
    rowFigures(data, index),
    ranIn.length > 0 && el("p", {}, "Its pods ran in ", commaSeparated(ranIn), "."),
    findingsOf(workload),
    timeBar(),
    charts(workload.charts),
    titled("Waits on it", waitsView(allWaits().filter(wait => causes[wait.cause].workloads?.includes(index)))),
    titled("Nodes that evicted its pods", nodesView(nodes.filter(node => node.evicted?.includes(index)))),
  ];
}

function nodeDetails(node) {
  const {phases, causes, workloads} = currentCourse();
  const life = lifeOf(node);
  const timeline = nodeLanes();
  timeline.setRows([node]);
  const heldBy = span => span.cause !== NONE && causeLink(span.cause);
  const evictedName = i => workloads[node.evicted[i]].name;
  return [
    figureList(
      nodeColumns()
        .slice(1)
        .map(column => [column.title, (column.cell ?? column.text)(node)]),
    ),
    timeBar(),
    timeline,
    phaseLegend([node]),
    el("p", {}, stretchLink(life[0].from, life.at(-1).to, "Zoom to its life")),
    titled(
      "Its life",
      table({
        name: "The node's phases",
        rows: life,
        columns: [
          ...spanColumns(),
          {title: "Phase", text: span => phases[span.phase]},
          {title: "Held by", text: span => causes?.[span.cause]?.text ?? "", cell: heldBy},
        ],
      }),
    ),
    titled(
      "Pods evicted from it",
      node.evicted &&
        table({
          name: "Pods evicted",
          rows: [...node.evicted.keys()],
          columns: [
            {title: "Workload", text: evictedName, cell: i => linkTo("workload", evictedName(i))},
            {title: "Evictions", text: i => String(node.evictions[i])},
          ],
        }),
    ),
  ];
}

function causeDetails(cause, index) {
  const {nodes = []} = currentCourse();
  return [
    el(
      "p",
      {},
      cause.time
        ? ["The rollout waited on ", linked(cause.wait ?? cause.text), `: ${cause.time}.`]
        : "It held nodes, but no wait of the rollout is put down to it.",
    ),
    titled("Workloads", workloadTable(cause.workloads ?? [])),
    timeBar(),
    titled("Waits", waitsView(allWaits().filter(wait => wait.cause === index))),
    titled("Nodes that it held", nodesView(nodes.filter(node => holdersOf(node).includes(index)))),
  ];
}

/** Gives the title and the content for one of SUBJECTS, named as the hash names it, or null if there is no such thing. */
function detailsOf(kind, name) {
  if (kind === "setting" || kind === "change") {
    const thing = (kind === "setting" ? settings : changes).find((_, i) => String(i) === name);
    const details = kind === "setting" ? settingDetails : changeDetails;
    return thing ? {title: thing.name ?? capitalized(thing.title), content: details(thing)} : null;
  }
  const index = catalogue(state.run)[kind].get(name);
  if (index === undefined) {
    return null;
  }
  const thing = currentCourse()[kind + "s"][index];
  const details = {pool: poolDetails, node: nodeDetails, workload: workloadDetails, cause: causeDetails}[kind];
  return {title: thing.name ?? capitalized(thing.text), content: details(thing, index), run: currentCourse().title};
}
