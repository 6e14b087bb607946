// Opens what the hash names in a panel over the page, so that the reader keeps their place.

const closePanel = () => go({node: undefined});

const panel = document.body.appendChild(
  el("dialog", {
    "aria-labelledby": "panel-title",
    oncancel(event) {
      event.preventDefault();
      closePanel();
    },
    onclick(event) {
      if (event.target === panel) {
        // Its content covers all of it but the backdrop.
        closePanel();
      }
    },
  }),
);

function showPanel() {
  const kind = SUBJECTS.find(subject => state[subject] !== undefined);
  if (!kind) {
    panel.close();
    fill(panel);
    return;
  }
  const holder = ["setting", "change"].includes(kind) ? "report" : "run";
  const missing = {title: state[kind], content: el("p", {}, `This ${holder} has no such ${kind}.`)};
  const {title, content, run} = detailsOf(kind, state[kind]) ?? missing;
  const heading = el("h2", {id: "panel-title", tabindex: -1}, title);
  fill(
    panel,
    el(
      "header",
      {},
      el("div", {}, el("p", {class: "eyebrow"}, capitalized(kind), run && ` · ${run}`), heading),
      button("Close", closePanel),
    ),
    el(
      "div",
      {class: "content"},
      courses.length > 1 &&
        ["pool", "workload", "cause"].includes(kind) &&
        el("div", {class: "tools"}, runMenu("dialog")),
      content,
    ),
  );
  if (!panel.open) {
    panel.showModal();
  }
  heading.focus();
}
