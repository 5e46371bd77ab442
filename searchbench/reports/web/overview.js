// The first screen: the verdict and its limits, then charts and tables.

import { link } from "./address.js";
import { report } from "./data.js";
import { html, list } from "./dom.js";
import { card, plainTable } from "./widgets.js";

const CHARTS = document.getElementById("charts");

function bullets(lines) {
  const items = lines.map((line) => html("li", {}, line));
  return list("bullets", items);
}

export function overview() {
  const { verdict, headline, details, limits, notes } = report.findings;
  const ruling = html(
    "div",
    {},
    html("p", { class: `verdict ${verdict ?? ""}` }, verdict ?? report.kind),
    html("h1", {}, headline),
    details.map((detail) => html("p", { class: "detail" }, detail)),
    html("p", {}, html("a", { href: link({ view: "misses" }) }, "See where it got lost →")),
  );
  const caveats =
    limits.length > 0 && html("aside", {}, html("h2", {}, "What this does not show"), bullets(limits));
  return [
    html("section", { class: "opening" }, ruling, caveats),
    CHARTS,
    report.tables.map((table) => card(table.title, plainTable(table))),
    notes.length > 0 && card("Notes", bullets(notes)),
    html("p", { class: "aside" }, `Scored by SearchBench ${report.version}.`),
  ];
}
