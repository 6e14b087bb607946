// Finds the setting that a mark, a cell of the heat map or a row of a printed table stands for.

const settingsByLowerName = new Map([...settingIndex].map(([name, i]) => [name.toLowerCase(), i]));

/**
 * Gives a setting in which a tuning tried a budget and an interval on one pool, the chosen one if it is such.
 * A setting's name has one value for all pools, or one for each, as in "budget 1, interval data=2m general=0s".
 */
function settingOfTrial(pool, budget, interval) {
  const gives = (values, value) => values === value || values.split(" ").includes(`${pool}=${value}`);
  return [report.sweep?.chosen, ...settings.keys()].find(i => {
    const [, budgets = "", intervals = ""] = settings[i]?.name.match(/^budget ([^,]+), interval ([^,]+)/) ?? [];
    return gives(budgets, budget) && gives(intervals, interval);
  });
}

/** Gives the setting with whose name a tip begins, or in which the trial that it tells of was made. */
function settingOfTip(tip) {
  const trial = tip.match(/^NodePools? ([^\s,:]+)[^:]*: budget (\S+), interval (\S+);/);
  if (trial) {
    return settingOfTrial(...trial.slice(1));
  }
  if (tip.startsWith("today's setting")) {
    return [...settings.keys()].find(i => settings[i].role?.endsWith("today's setting"));
  }
  let found = settings.length === 1 ? 0 : undefined;
  for (const end of tip.matchAll(/[:(,;]|$/g)) {
    found = settingIndex.get(tip.slice(0, end.index).trim()) ?? found;
  }
  return found;
}

/** Gives the setting that a row's first cells spell out under their titles, as in "budget 1, interval 0s". */
function settingOfRow(heading, titles, texts) {
  const pool = heading.match(/tried for NodePools? ([^\s,]+)/)?.[1];
  if (pool) {
    return settingOfTrial(pool, texts[0], texts[1]);
  }
  const parts = texts.map((text, i) => `${titles[i]} ${text}`.toLowerCase());
  const names = parts.map((_, i) => parts.slice(0, i + 1).join(", "));
  return names.map(name => settingsByLowerName.get(name)).findLast(setting => setting !== undefined);
}
