// Shows what the rollout waited on in the stretch of time: a lane for each cause, and a table of every wait.

const WAIT_LOOK = {name: "wait", thickness: 0.7};

/** Gives every wait of the current run, in order, as {from, to, cause, pool}. */
function allWaits() {
  return (currentCourse().pools ?? [])
    .flatMap(pool => spanList(pool.waits).map(span => ({...span, pool: pool.name, look: WAIT_LOOK})))
    .filter(wait => wait.cause !== NONE)
    .sort((a, b) => a.from - b.from);
}

/** Sums waits by cause within the stretch, the longest first. */
function byCause(waits) {
  const shown = stretch();
  const sums = new Map();
  for (const wait of waits) {
    const sum = sums.get(wait.cause) ?? {cause: wait.cause, seconds: 0, waits: []};
    sum.seconds += overlap(wait, shown);
    sum.waits.push(wait);
    sums.set(wait.cause, sum);
  }
  return [...sums.values()].sort((a, b) => b.seconds - a.seconds);
}

/** Shows some waits. Their shares are of all the run's, unless it is given others to take them of. */
function waitsView(waits, outOf = allWaits()) {
  if (waits.length === 0) {
    return null;
  }
  const {causes} = currentCourse();
  const waitsInRun = allWaits().length;
  const timeline = lanes({
    name: "Waits by cause",
    labelsAbove: true,
    spans: sum => sum.waits,
    label: sum => [el("b", {}, sum.time), " ", causeLink(sum.cause), sum.faults],
    describe: (sum, wait) => `${causes[sum.cause].text}: ${duration(wait.to - wait.from)} from ${moment(wait.from)}`,
  });
  const list = table({
    name: "Waits in this stretch",
    pageRows: 10,
    empty: "The rollout did not wait in this stretch.",
    columns: [
      ...spanColumns(),
      {title: "Waiting on", text: wait => causes[wait.cause].text, cell: wait => causeLink(wait.cause)},
      {title: "Pool", text: wait => wait.pool, cell: wait => linkTo("pool", wait.pool)},
    ],
  });
  return following(el("div", {class: "waits"}, timeline, el("h3", {}, "Each wait in this stretch"), list), () => {
    const shown = stretch();
    const within = waits.filter(wait => overlap(wait, shown) > 0);
    const total = outOf.reduce((seconds, wait) => seconds + overlap(wait, shown), 0);
    // For the whole rollout the words are the terminal's own, which no rounding of the spans can move.
    const isWhole = outOf.length === waitsInRun && outOf.every(wait => shown.from <= wait.from && wait.to <= shown.to);
    const time = ({cause, seconds}) =>
      isWhole ? causes[cause].time : `${duration(seconds)}, ${percent(seconds / total)}`;
    const faults = ({cause}) => isWhole && causes[cause].wait?.slice(causes[cause].text.length);
    timeline.setRows(byCause(within).map(sum => ({...sum, time: time(sum), faults: faults(sum)})));
    list.setRows(within);
  });
}
