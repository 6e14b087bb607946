// Gives commands and YAML a button that copies them, and shows findings with their fixes.

/** Wraps a pre element with its button. */
function copyable(pre) {
  const copy = button("Copy", async () => {
    let outcome = "Copied";
    try {
      await navigator.clipboard.writeText(pre.textContent);
    } catch {
      // A page that is served over plain HTTP, or in a sandbox, has no clipboard.
      getSelection().selectAllChildren(pre);
      outcome = "Selected";
    }
    fill(copy, outcome);
    announce(outcome);
    setTimeout(() => fill(copy, "Copy"), 2000);
  });
  return el("div", {class: "copyable"}, pre, copy);
}

function command(line) {
  return line && copyable(el("pre", {class: "command"}, line));
}

function findingList(findings = [], run = state.run) {
  return (
    findings.length > 0 &&
    el(
      "ol",
      {class: "points"},
      findings.map(finding =>
        el(
          "li",
          {},
          el("span", {class: `badge ${finding.harm}`}, finding.harm),
          " ",
          prose(finding.text, run),
          (finding.fixes ?? []).map(fix => [el("p", {}, prose(fix.text, run)), command(fix.command)]),
        ),
      ),
    )
  );
}
