// Turns the names of settings, pools, nodes, workloads and PDBs into links, wherever a text has them.

const MOST_NAMES_UNFOLDED = 8;

const settingIndex = new Map(settings.map((setting, i) => [setting.name, i]));

// The longest name comes first, so that "budget 1, interval 15m" is not taken for "budget 1".
const settingPattern = [...settingIndex.keys()]
  .filter(name => name.includes(" "))
  .sort((a, b) => b.length - a.length)
  .map(name => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
  .join("|");

// This matches a setting, or else a word with the kind of object that stands before it.
const NAME_PATTERN = new RegExp(
  `(${settingPattern || "(?!)"})(?![\\w%]|\\.\\d|, interval)|` +
    "((?:NodePool|[Nn]ode group|PDB|EC2NodeClass) )?(\\w(?:[\\w./-]*\\w)?)",
  "g",
);

function causeKey(cause) {
  return `${cause.kind}:${cause.object}`;
}

const catalogues = new Map();

/** Gives, for each kind of thing in a run, a map from its names to its indexes. */
function catalogue(run) {
  if (!catalogues.has(run)) {
    const course = courses[run] ?? {};
    const indexed = (things = [], name = thing => thing.name) => new Map(things.map((thing, i) => [name(thing), i]));
    catalogues.set(run, {
      pool: indexed(course.pools),
      node: indexed(course.nodes),
      workload: indexed(course.workloads),
      cause: indexed(course.causes, causeKey),
    });
  }
  return catalogues.get(run);
}

/** Gives the state that opens what a word names, if anything. A pool may be called "default", so it needs its kind. */
function targetOf(kind, word, run) {
  const known = catalogue(run);
  let candidates = [];
  if (kind === "PDB ") {
    candidates = [["cause", "pdb:pdb/" + word]];
  } else if (/^node ?(pool|group)/i.test(kind)) {
    candidates = [["pool", word]];
  } else if (!kind && /[/-]/.test(word)) {
    const withoutKind = word.replace(/^[a-z]+\//, "");
    candidates = [
      ["workload", word],
      ["node", word],
    ];
    if (word.startsWith("nodepool/")) {
      candidates.push(["pool", withoutKind]);
    } else if (/^(deployment|statefulset|rollout|workload|node)\//.test(word)) {
      candidates.push(["workload", withoutKind], ["node", withoutKind]);
    }
  }
  const found = candidates.find(([subject, name]) => known[subject].has(name));
  return found && {run, [found[0]]: found[1]};
}

/** Splits a text into plain pieces and links. */
function linked(text, run = state.run) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(NAME_PATTERN)) {
    const [whole, setting, kind = "", word] = match;
    const target = setting ? {setting: settingIndex.get(setting)} : targetOf(kind, word, run);
    if (target) {
      pieces.push(text.slice(done, match.index + kind.length), link(target, setting ?? word));
      done = match.index + whole.length;
    }
  }
  return folded([...pieces, text.slice(done)]);
}

/** Hides most of a long list of names behind a button. Its pieces are texts, with a link between each two. */
function folded(pieces) {
  const links = (pieces.length - 1) / 2;
  if (links <= 2 * MOST_NAMES_UNFOLDED) {
    return pieces;
  }
  const rest = el("span", {hidden: ""}, pieces.slice(2 * MOST_NAMES_UNFOLDED));
  const more = button(
    `Show ${links - MOST_NAMES_UNFOLDED} more`,
    () => {
      rest.hidden = false;
      rest.querySelector("a").focus();
      more.remove();
    },
    {class: "more"},
  );
  return [...pieces.slice(0, 2 * MOST_NAMES_UNFOLDED), more, rest];
}

/** Is like linked, for a sentence in which pairs of backticks mark code. */
function prose(text, run = state.run) {
  const pieces = text.split("`");
  if (pieces.length % 2 === 0) {
    return linked(text, run);
  }
  return pieces.map((piece, i) => (i % 2 ? el("code", {}, piece) : linked(piece, run)));
}

function paragraphs(texts = [], run = state.run) {
  return texts.map(text => el("p", {}, prose(text, run)));
}

/** Is like linked, for a cell. Its column's title may say that it is a pool, and it may be a line to copy. */
function linkedCell(text, title, run = state.run) {
  if (/^(- \{|--[a-z]|driftsim )/.test(text)) {
    return command(text);
  }
  const isPool = /\bpools?\b/i.test(title) && catalogue(run).pool.has(text);
  return isPool ? link({run, pool: text}, text) : linked(text, run);
}

function linkTo(kind, name, text = name) {
  return link({run: state.run, [kind]: name}, text);
}

function causeLink(index) {
  const cause = currentCourse().causes[index];
  return linkTo("cause", causeKey(cause), cause.text);
}

function commaSeparated(items) {
  return items.map((item, i) => [i > 0 && ", ", item]);
}
