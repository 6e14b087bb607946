// Makes the sections in which one run is explored. They stand in for the printed section "run".

const HARDEST_HIT_CHARTED = 4;

function section(id, title, ...content) {
  return el("section", {id, "aria-labelledby": id + "-title"}, el("h2", {id: id + "-title"}, title), content);
}

function eventTable(events = []) {
  const list = table({
    name: "Scripted events",
    pageRows: 10,
    columns: [
      {title: "Mark", text: i => String(i + 1)},
      {
        title: "At",
        text: i => moment(events[i].seconds),
        value: i => events[i].seconds,
        cell: i => stretchLink(events[i].seconds, events[i].seconds + 600, moment(events[i].seconds)),
      },
      {title: "Event", text: i => events[i].text, cell: i => linked(events[i].text)},
    ],
  });
  return (
    events.some(event => event.seconds > 0) &&
    titled(
      "Scripted events",
      following(list, () => list.setRows([...events.keys()])),
    )
  );
}

/** Makes the menu of runs. A choice replaces what holds the menu, so the focus goes to the new one in that place. */
function runMenu(place) {
  return menu(
    "Run",
    courses.map((course, i) => [i, course.title]),
    state.run,
    run => {
      go({run: Number(run)});
      document.querySelector(place + " .menu select").focus();
    },
  );
}

function workloadCharts(workloads) {
  return chartGrid(
    workloads.slice(0, HARDEST_HIT_CHARTED).flatMap(workload =>
      (workload.charts ?? []).map(chart => {
        const [before, after] = chart.title.split(workload.name);
        return timeChart(chart, [before, after === undefined && ": ", linkTo("workload", workload.name), after]);
      }),
    ),
  );
}

function courseSections() {
  const course = currentCourse();
  const {pools = [], nodes = [], workloads = [], findings = [], tables = []} = course;
  // The verdict of a report on one run has already said some of this.
  const verdict = document.getElementById("verdict").textContent;
  const isNews = text => courses.length > 1 || !verdict.includes(printable(text).replaceAll("`", ""));
  const freshFindings = findingList(findings.filter(finding => isNews(finding.text)));
  const everyWait = allWaits();
  const waits = waitsView(everyWait);
  return [
    section(
      "course",
      report.sweep || courses.length > 1 ? "One run in detail" : "The run",
      el(
        "div",
        {class: "tools"},
        courses.length > 1 ? runMenu("#course") : report.sweep && el("b", {}, capitalized(course.title)),
      ),
      paragraphs(course.summary?.filter(isNews)),
      titledTables(tables.slice(0, 1)),
      titled(freshFindings?.children?.length < findings.length ? "More on the findings" : "Findings", freshFindings),
    ),
    el(
      "div",
      {},
      timeBar(),
      section(
        "time",
        "Over time",
        note([ZOOM_HELP, course.activeSeconds < course.seconds && " They stop early, since nothing changes later."]),
        course.start && el("div", {class: "tools"}, clockMenu()),
        charts(course.charts),
        eventTable(course.events),
      ),
      waits &&
        section(
          "waits",
          "Waits",
          note([
            "What the rollout waited on in this stretch.",
            pools.length > 1 && " Times are summed over pools.",
            " ",
            stretchLink(everyWait[0].from, extremes(everyWait.map(wait => wait.to))[1], "Zoom to all the waits"),
          ]),
          waits,
        ),
      workloads.length > 0 &&
        section(
          "workloads",
          "Workloads",
          note(
            workloads.length > HARDEST_HIT_CHARTED
              ? `The ${HARDEST_HIT_CHARTED} hardest hit are charted here. Open any other from the table, ` +
                  "whose figures are for the whole run."
              : "The table's figures are for the whole run.",
          ),
          workloadCharts(workloads),
          workloadTable([...workloads.keys()]),
        ),
      nodes.length > 0 &&
        section(
          "nodes",
          "Nodes",
          note("Every node in this stretch: the starting ones in the order in which they left, and then the new ones."),
          nodesView(nodes),
        ),
    ),
    pools.length > 0 &&
      section(
        "pools",
        "Pools",
        dataTable(course.poolTable, {name: "Pools", opens: i => ({run: state.run, pool: pools[i].name})}),
      ),
    tables.length > 1 && section("more", "More figures", titledTables(tables.slice(1))),
  ];
}
