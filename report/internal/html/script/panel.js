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
  const titles = [
    el("p", {class: "eyebrow"}, capitalized(kind), run && ` · ${run}`),
    el("h2", {id: "panel-title"}, title),
  ];
  const isInOtherRuns = courses.length > 1 && ["pool", "workload", "cause"].includes(kind);
  const body = el("div", {class: "content", tabindex: -1, role: "region", "aria-labelledby": "panel-title"});
  fill(body, isInOtherRuns && el("div", {class: "tools"}, runMenu("dialog")), content);
  fill(panel, el("header", {}, el("div", {}, titles), button("Close", closePanel)), body);
  if (!panel.open) {
    panel.showModal();
  }
  body.focus(); // so that the arrow keys scroll it
}
