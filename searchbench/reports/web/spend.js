// Where a run's tokens went: by phase, by file, by tool, and on waste.

import { report } from "./data.js";
import { html, list } from "./dom.js";
import { counted, dollars, whole } from "./format.js";
import { fileAt, stepLink } from "./playhead.js";
import { plainTable } from "./table.js";
import { explained } from "./terms.js";
import { shareBar, systemName, wrappable } from "./widgets.js";

export function spendLine({ spend, steps }) {
  const { evidence, billed, cost, isPartial, isPartlyPriced } = spend;
  const least = isPartial ? "at least " : "";
  const figures = [
    steps.length > 0 && counted(evidence, "evidence token"),
    billed != null && least + counted(billed, "billed token"),
    cost != null
      ? (isPartlyPriced ? "at least " : least) + dollars(cost)
      : billed != null && "cost not known",
  ].filter(Boolean);
  return figures.length > 0 && html("p", { class: "totals aside" }, explained(figures.join(" · ")));
}

/** A row is a name and its evidence tokens. `inAll` is how many rows there would be with none left out. */
function breakdown(heading, rows, evidence, inAll = 0) {
  const items = rows.map(([name, tokens]) =>
    html(
      "li",
      {},
      name,
      shareBar(tokens / (evidence || 1)),
      html("span", { class: "number" }, whole(tokens)),
    ),
  );
  const some = inAll > rows.length ? `, the largest ${rows.length} of ${whole(inAll)}` : "";
  return rows.length > 0 && html("div", {}, html("h4", {}, heading + some), list("shares", items));
}

function phaseTable(phases) {
  const columns = [
    "calls",
    "evidence",
    ...(phases.some(([, each]) => each.billed != null) ? ["billed"] : []),
  ];
  const rows = phases.map(([name, each]) => [name, ...columns.map((column) => whole(each[column]))]);
  return phases.length > 0 && plainTable({ headers: ["phase", ...columns], rows, align: "lrrr" });
}

export function spendCard(replay, { run, system }, address) {
  const { evidence, phases, files, filesInAll, tools, toolsInAll, waste } = run.spend;
  const toStep = (step, style, ...words) =>
    html("a", { class: style, href: stepLink(address, run, step) }, words);
  const byFile = files.map(([number, tokens, step]) => {
    const { path, hop } = fileAt(replay, number);
    return [
      toStep(step, "path", hop === 0 && html("span", { class: "gold" }, "★ "), wrappable(path)),
      tokens,
    ];
  });
  const byTool = tools.map(([tool, tokens]) => [html("span", { class: "path" }, tool), tokens]);
  const wasted = waste.map(([kind, calls, tokens, step]) => [
    toStep(step, "", `${report.wastes[kind]} (${counted(calls, "call")})`),
    tokens,
  ]);
  return html(
    "section",
    { class: `spend card ${system.colour}` },
    html("h2", {}, systemName(system)),
    run.steps.length === 0 && html("p", { class: "aside" }, "This run records no steps."),
    phaseTable(phases),
    breakdown("By file", byFile, evidence, filesInAll),
    toolsInAll > 1 && breakdown("By tool", byTool, evidence, toolsInAll),
    breakdown("Wasted", wasted, evidence),
  );
}
