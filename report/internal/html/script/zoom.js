// Chooses the stretch of time that every chart, timeline and list of waits shows.

const SHORTEST_STRETCH = 5; // seconds

/** Gives the stretch in the hash or, if that has none that makes sense, all of the run in which anything happens. */
function stretch() {
  const {seconds, activeSeconds} = currentCourse();
  const from = Math.max(0, Number(state.from));
  const to = Math.min(seconds, Number(state.to));
  return from < to ? {from, to} : {from: 0, to: Math.max(1, activeSeconds || seconds)};
}

/** Gives the nearest stretch that lies within the run, in whole seconds. */
function fitted(from, to) {
  const end = Math.ceil(currentCourse().seconds);
  const length = Math.min(end, Math.max(SHORTEST_STRETCH, Math.round(to - from)));
  const start = Math.max(0, Math.min(end - length, Math.round((from + to - length) / 2)));
  return {from: start, to: start + length};
}

/** Makes a link that zooms to a stretch, with a little of what came before and after. */
function stretchLink(from, to, text) {
  const margin = Math.max(2, (to - from) / 10);
  const within = fitted(Math.max(0, from - margin), Math.min(currentCourse().seconds, to + margin));
  return el("a", {href: hashOf({run: state.run, ...within}), title: "Zoom to this"}, text);
}

/** Scales the stretch about its middle, and moves it by a share of its length. */
function moveStretch(scale, shift) {
  const {from, to} = stretch();
  const middle = (from + to) / 2 + shift * (to - from);
  const half = (scale * (to - from)) / 2;
  // Only the first of a series of steps enters the history, so that one Back undoes them all.
  go(fitted(middle - half, middle + half), {replace: state.from !== undefined});
}

const MOVES = [
  {keys: ["ArrowLeft"], sign: "←", name: "Earlier", act: () => moveStretch(1, -0.25)},
  {keys: ["ArrowRight"], sign: "→", name: "Later", act: () => moveStretch(1, 0.25)},
  {keys: ["+", "="], sign: "+", name: "Zoom in", act: () => moveStretch(0.5, 0)},
  {keys: ["-"], sign: "−", name: "Zoom out", act: () => moveStretch(2, 0)},
  {keys: ["0"], sign: "Reset", name: "Reset the zoom", act: () => go({from: undefined, to: undefined})},
];

const ZOOM_HELP =
  "Drag across a chart to zoom them all. With the focus on one, + and − zoom, ← and → move, and 0 resets.";

function onZoomKey(event) {
  const move = MOVES.find(({keys}) => keys.includes(event.key));
  if (move && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    move.act();
  }
}

/** Makes the bar that names the stretch, and has a button for each move. */
function timeBar() {
  const label = el("output");
  const bar = el(
    "div",
    {class: "timebar", role: "group", "aria-label": "Stretch of time", onkeydown: onZoomKey},
    label,
    el(
      "span",
      {class: "moves"},
      MOVES.map(move => button(move.sign, move.act, {"aria-label": move.name, title: move.name})),
    ),
  );
  return following(bar, () => {
    const {from, to} = stretch();
    const whole = duration(currentCourse().seconds);
    const part = from > 0 || to < currentCourse().seconds;
    fill(
      label,
      el("b", {}, stretchText({from, to})),
      " ",
      el("small", {}, part ? `${duration(to - from)} of ${whole}` : "the whole run"),
    );
  });
}

/**
 * Lets a mouse or a finger drag across an element to zoom. The element's width is the stretch.
 * point gets the moment under the pointer, or null when it leaves. tap gets a press that was no drag.
 */
function zoomable(surface, {point, tap}) {
  const brush = surface.appendChild(el("div", {class: "brush", hidden: ""}));
  let pressedAt = null;
  let wasDrag = false;
  const shareAt = event => {
    const {left, width} = surface.getBoundingClientRect();
    return Math.max(0, Math.min(1, (event.clientX - left) / width));
  };
  const secondsAt = share => stretch().from + share * (stretch().to - stretch().from);
  const dragged = event => [pressedAt, shareAt(event)].sort((a, b) => a - b);
  const release = () => {
    pressedAt = null;
    brush.hidden = true;
  };
  surface.classList.add("zoomable");
  withAttributes(surface, {
    onpointerdown(event) {
      if (event.button === 0) {
        pressedAt = shareAt(event);
        surface.setPointerCapture(event.pointerId);
        point(secondsAt(pressedAt), event);
      }
    },
    onpointermove(event) {
      point(secondsAt(shareAt(event)), event);
      if (pressedAt !== null) {
        const [left, right] = dragged(event);
        Object.assign(brush.style, {left: 100 * left + "%", width: 100 * (right - left) + "%"});
        brush.hidden = false;
      }
    },
    onpointerup(event) {
      if (pressedAt === null) {
        return;
      }
      const [left, right] = dragged(event);
      release();
      wasDrag = (right - left) * surface.clientWidth > 8;
      if (wasDrag) {
        point(null, event);
        go(fitted(secondsAt(left), secondsAt(right)));
      }
    },
    onclick(event) {
      if (!wasDrag) {
        tap?.(event);
      }
    },
    onpointercancel(event) {
      release();
      point(null, event);
    },
    onpointerleave(event) {
      if (event.pointerType !== "touch") {
        // A finger leaves as it lifts, before the values can be read.
        point(null, event);
      }
    },
  });
  return surface;
}
