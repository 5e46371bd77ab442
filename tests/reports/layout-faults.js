// Labels that overlap or leave their drawing, a page wider than its window, and figures cut or gone wrong.
(() => {
  const faults = [];
  const shared = (a, b, start, end) => Math.min(a[end], b[end]) - Math.max(a[start], b[start]);
  for (const drawing of document.querySelectorAll("svg.chart")) {
    const frame = drawing.getBoundingClientRect();
    const labels = [...drawing.querySelectorAll("text")].map((text) => [text, text.getBoundingClientRect()]);
    for (const [at, [text, box]] of labels.entries()) {
      if (box.left < frame.left - 1 || box.right > frame.right + 1) faults.push(`cut: ${text.textContent}`);
      for (const [other, otherBox] of labels.slice(0, at)) {
        if (shared(box, otherBox, "left", "right") > 1 && shared(box, otherBox, "top", "bottom") > 2) {
          faults.push(`overlap: ${text.textContent} and ${other.textContent}`);
        }
      }
    }
  }
  for (const cell of document.querySelectorAll("td.number, span.number")) {
    const words = new Range();
    words.selectNodeContents(cell);
    const [box, own] = [words, cell].map((each) => each.getBoundingClientRect());
    const frame = cell.closest(".card").getBoundingClientRect();
    const isCut = box.right > Math.min(frame.right, own.right + 1) || box.left < own.left - 1;
    if (cell.textContent && (isCut || !box.width)) faults.push(`cut figure: ${cell.textContent}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return [
    ...faults,
    ...(document.querySelector("main").innerHTML.match(/undefined|NaN|\bnull\b|\[object/g) ?? []),
  ];
})();
