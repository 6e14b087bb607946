// Keeps what is drawn in step with the stretch of time, the width and the theme. A chart that is out of
// view waits until it comes near, so a large report costs no more than a small one.

const followers = new Map(); // from an element to the function that updates it
const drawings = new Map(); // from an element to {draw, near, stale, width}

/** Calls update now, and whenever the stretch of time changes. */
function following(element, update) {
  followers.set(element, update);
  update();
  return element;
}

/** Calls draw with the element's width, whenever it is near the screen and out of date. */
function drawnInView(element, draw) {
  drawings.set(element, {draw, near: false, stale: true, width: 0});
  nearness.observe(element);
  widths.observe(element);
  return element;
}

function drawIfDue(element) {
  const drawing = drawings.get(element);
  if (drawing?.near && drawing.stale && element.clientWidth > 0) {
    drawing.stale = false;
    drawing.width = element.clientWidth;
    drawing.draw(drawing.width);
  }
}

function redraw(element) {
  const drawing = drawings.get(element);
  if (drawing) {
    drawing.stale = true;
    drawIfDue(element);
  }
}

const nearness = new IntersectionObserver(
  entries => {
    for (const {target, isIntersecting} of entries.filter(entry => drawings.has(entry.target))) {
      drawings.get(target).near = isIntersecting;
      drawIfDue(target);
    }
  },
  {rootMargin: "400px"},
);

// Drawing may change a size again, which an observer must not do while it is being told of one.
const widths = new ResizeObserver(entries =>
  requestAnimationFrame(() => {
    entries
      .filter(({target}) => drawings.get(target)?.width !== target.clientWidth)
      .forEach(({target}) => redraw(target));
  }),
);

/** Forgets the elements that have left the page. */
function forgetRemoved() {
  for (const element of [...followers.keys(), ...drawings.keys()].filter(e => !e.isConnected)) {
    followers.delete(element);
    drawings.delete(element);
    nearness.unobserve(element);
    widths.unobserve(element);
    element.dispatchEvent(new Event("forgotten"));
  }
}

function redrawAll() {
  drawings.forEach(drawing => (drawing.stale = true));
  followers.forEach(update => update());
  drawings.forEach((_, element) => drawIfDue(element));
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
