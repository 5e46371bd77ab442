// The table of tasks, to sort and filter.

import { amend, link, shownPair } from "./address.js";
import { report } from "./data.js";
import { classes, html } from "./dom.js";
import { counted, UNKNOWN, whole } from "./format.js";
import { matchingEntries, taskEntries, taskFilters } from "./task-query.js";
import { omissions, pairPickers, picker, systemName } from "./widgets.js";

const ROWS_AT_ONCE = 100;
const RESULT_SIGNS = { won: "▲ won", lost: "▼ lost", tied: "tied" };

function outcomeCell({ outcomes, answer }) {
  const kinds = Object.entries(outcomes);
  const hasRepeats = kinds.length > 1 || kinds[0][1] > 1;
  const words = kinds.map(([kind, runs]) =>
    html("div", { class: kind === "exact hit" && "hit" }, hasRepeats ? `${runs} × ${kind}` : kind),
  );
  return [words, answer && html("div", { class: "path minor", title: answer }, answer)];
}

const RESULT_COLUMNS = [
  { field: "outcome", heading: "outcome", cell: outcomeCell },
  { field: "score", heading: report.metric, cell: (result) => result.figure },
  { field: "hop", heading: "hop", cell: ({ hop }) => (hop == null ? UNKNOWN : Number(hop.toFixed(1))) },
  { field: "tokens", heading: "tokens", cell: (result) => whole(result.tokens) },
].filter(({ field }) => {
  // The outcome already says whether a run was exact.
  if (field === "score" && report.metric === "exact") return false;
  return (
    field === "outcome" || report.tasks.some((task) => task.results.some((each) => each?.[field] != null))
  );
});

function filterPicker(label, key, address, valuesOf) {
  const [tally, values] = [new Map(), taskEntries(address).flatMap(valuesOf)];
  for (const value of values) if (value) tally.set(value, (tally.get(value) ?? 0) + 1);
  if (address[key] && !tally.has(address[key])) tally.set(address[key], 0);
  const choices = [...tally.keys()].sort().map((value) => [value, `${value} (${whole(tally.get(value))})`]);
  return (
    choices.length > 0 && picker(label, key, [["", "all"], ...choices], address[key] ?? "", { rows: "" })
  );
}

function filterBar(address, pair) {
  const judged = (entry) => entry.results.filter((_, side) => !address.of || pair[side].name === address.of);
  const outcomes = (entry) => [
    ...new Set(judged(entry).flatMap((each) => Object.keys(each?.outcomes ?? {}))),
  ];
  const oninput = (event) => amend({ search: event.target.value, rows: "" });
  const search = html("input", { id: "search", type: "search", value: address.search ?? "", oninput });
  const whose = [["", "either system"], ...pair.map(({ name }) => [name, name])];
  return html(
    "div",
    { class: "toolbar" },
    html("label", { class: "field wide" }, html("span", {}, "Search ids, titles and answers"), search),
    pairPickers(pair, { of: "" }),
    filterPicker("Result", "result", address, (entry) => entry.result),
    filterPicker("Diagnosis", "outcome", address, outcomes),
    pair.length > 1 && picker("Diagnosis of", "of", whose, address.of ?? ""),
    filterPicker("Repository", "repo", address, ({ task }) => task.repo),
    filterPicker("Tag", "tag", address, ({ task }) => task.tags),
  );
}

function tableHead(address, pair) {
  const sortable = (heading, key, style) => {
    const order = { [key]: "ascending", [`-${key}`]: "descending" }[address.sort];
    const onclick = () => amend({ sort: order === "ascending" ? `-${key}` : key });
    const button = html("button", { id: `sort-${key}`, type: "button", onclick }, heading);
    return html("th", { class: style, "aria-sort": order }, button);
  };
  const names = pair.map((system) =>
    html("th", { colspan: RESULT_COLUMNS.length, class: "group" }, systemName(system)),
  );
  const columns = pair.map((system, side) =>
    RESULT_COLUMNS.map(({ field, heading }, at) =>
      sortable(heading, `${field}.${side}`, classes(at ? "number" : "group", system.colour)),
    ),
  );
  return html(
    "thead",
    {},
    html("tr", { class: "names" }, html("td", { colspan: pair.length }), names),
    html("tr", {}, sortable("task", "id"), pair.length > 1 && sortable("result", "result"), columns),
  );
}

function taskRow({ task, results, result }, address, pair) {
  const name = html("a", { href: link({ task: task.id, ...taskFilters(address) }) }, task.id);
  const cells = results.map((own, side) =>
    RESULT_COLUMNS.map(({ heading, cell }, at) => {
      const attributes = {
        class: classes(at ? "number" : "group", pair[side].colour),
        "data-heading": at ? heading : pair[side].name,
      };
      return html("td", attributes, own ? cell(own) : at ? UNKNOWN : "not run");
    }),
  );
  return html(
    "tr",
    {},
    html("td", { class: "task" }, name, html("div", { class: "minor", title: task.title }, task.title)),
    pair.length > 1 && html("td", { class: classes("result", result) }, RESULT_SIGNS[result] ?? UNKNOWN),
    cells,
  );
}

export function tasksView(address) {
  const pair = shownPair(address);
  const entries = matchingEntries(address);
  const limit = Number(address.rows) || ROWS_AT_ONCE;
  const rows = entries.slice(0, limit).map((entry) => taskRow(entry, address, pair));
  const table = html("table", { class: "tasks" }, tableHead(address, pair), html("tbody", {}, rows));
  const contest =
    pair.length > 1 ? ` Won and lost are ${pair[1].name} against ${pair[0].name}, on ${report.metric}.` : "";
  const onclick = () => amend({ rows: limit + 2 * ROWS_AT_ONCE });
  return [
    filterBar(address, pair),
    html(
      "p",
      { class: "aside", id: "count" },
      `${whole(entries.length)} of ${counted(report.tasks.length, "task")}.`,
      contest,
    ),
    html("div", { class: "card scroller" }, table),
    entries.length > limit &&
      html("button", { id: "more", type: "button", class: "button", onclick }, "Show more"),
    omissions(),
  ];
}
