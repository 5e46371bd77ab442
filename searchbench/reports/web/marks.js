// A shape for each way of seeing a file, so that none depends on colour.

import { report } from "./data.js";
import { html, list, svg } from "./dom.js";
import { explained } from "./terms.js";

const STAR = "M0-9 2.6-3.3 8.8-2.6 4.2 1.6 5.4 7.7 0 4.6-5.4 7.7-4.2 1.6-8.8-2.6-2.6-3.3Z";
const SHAPES = {
  gold: ["path", { d: STAR }],
  answer: ["path", { d: "M0-7 7 0 0 7-7 0Z" }],
  opened: ["circle", { r: 5 }],
  anchor: ["path", { d: "M0-5 4.8 3.5H-4.8Z" }],
  frontier: ["rect", { x: -3.5, y: -3.5, width: 7, height: 7 }],
  shown: ["circle", { r: 3.5 }],
  listed: ["circle", { r: 3.5 }],
  unseen: ["circle", { r: 2 }],
  cursor: ["circle", { r: 11 }],
};
const MEANINGS = {
  gold: "gold",
  answer: report.showsHits ? "answer" : "edited first",
  opened: "opened",
  listed: "listed or shown",
  anchor: "anchor",
  frontier: "frontier",
  unseen: "not seen yet",
};

export function mark(kind, x, y, hint) {
  const [tag, shape] = SHAPES[kind];
  const transform = `translate(${x.toFixed(1)} ${y.toFixed(1)})`;
  return svg(tag, { ...shape, class: `node ${kind}`, transform }, hint && svg("title", {}, hint));
}

export function markKey(hasFrontier) {
  const used = Object.entries(MEANINGS).filter(
    ([kind]) => hasFrontier || !["anchor", "frontier"].includes(kind),
  );
  const entries = used.map(([kind, words]) =>
    html(
      "li",
      {},
      svg("svg", { viewBox: "-10 -10 20 20", "aria-hidden": "true" }, mark(kind, 0, 0)),
      explained(words, new Set(["gold"])),
    ),
  );
  return list("key", entries);
}
