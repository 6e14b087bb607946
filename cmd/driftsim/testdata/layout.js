// Lists what a reader of the open report would stumble on.
(() => {
  const width = document.documentElement.clientWidth;
  const faults = [];
  const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter(e => e.checkVisibility());
  const box = element => element.getBoundingClientRect();
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;

  if ([document.documentElement, ...all(".content")].some(e => e.scrollWidth > e.clientWidth)) {
    faults.push("the page scrolls sideways");
  }
  if (box(document.querySelector("#verdict p")).top + scrollY > 400) {
    faults.push("the verdict is not on the first screen");
  }
  for (const element of document.querySelectorAll(
    "img, iframe, [src], [onerror], [href]:not([href^='#'], [href^='data:'])",
  )) {
    faults.push("foreign " + element.tagName);
  }
  for (const control of all("a, button, input, select")) {
    if (!control.textContent.trim() && !control.ariaLabel && !control.closest("label")) {
      faults.push("no name for " + control.outerHTML);
    }
  }
  const ids = [...document.querySelectorAll("[id]")].map(element => element.id);
  faults.push(...ids.filter((id, i) => ids.indexOf(id) !== i).map(id => "two of #" + id));
  faults.push(...(document.body.innerText.match(/\b(undefined|NaN|null)\b|\[object /g) ?? []));

  for (const plot of all(".plot > svg, .axis")) {
    const labels = all(":scope > text, :scope > svg:not(.mark) text, span", plot).filter(e => box(e).width > 0);
    labels.forEach((label, i) => {
      if (box(label).left < 0 || box(label).right > width) {
        faults.push(`${label.textContent} is cut off`);
      }
      if (box(label).height < 9) {
        faults.push(`${label.textContent} is too small`);
      }
      for (const other of labels.slice(0, i).filter(earlier => overlap(box(label), box(earlier)))) {
        faults.push(`${label.textContent} overlaps ${other.textContent}`);
      }
    });
  }
  return faults;
})();
