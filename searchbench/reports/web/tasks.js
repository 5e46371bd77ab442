// The table of tasks, to sort and filter.

import { amend, carried, link, shownPair, TASK_FILTERS } from "./address.js";
import { hasReplay, report } from "./data.js";
import { classes, html } from "./dom.js";
import { counted, UNKNOWN, whole } from "./format.js";
import { NO_PATH } from "./playhead.js";
import { filterValues, matcher, matchingEntries, taskEntries } from "./task-query.js";
import { termsLine } from "./terms.js";
import { button, omissions, pairPickers, picker, systemName } from "./widgets.js";

const ROWS_AT_ONCE = 100;
const RESULT_SIGNS = { won: "▲ won", lost: "▼ lost", tied: "tied" };

function outcomeCell({ outcomes, answer }) {
  const kinds = Object.entries(outcomes);
  const hasRepeats = kinds.length > 1 || kinds[0]?.[1] > 1;
  const words = kinds.map(([kind, runs]) =>
    html("div", { class: kind === "exact hit" && "hit" }, hasRepeats ? `${runs} × ${kind}` : kind),
  );
  return [words, answer && html("div", { class: "path minor", title: answer }, html("bdi", {}, answer))];
}

function figureColumn(field, heading) {
  return { field, heading, cell: (result) => whole(result[field]) };
}

const HIT_COLUMNS = [
  { field: "outcome", heading: "outcome", cell: outcomeCell },
  // The outcome already says whether a run was exact.
  report.metric !== "exact" && { field: "score", heading: report.metric, cell: (result) => result.figure },
  {
    field: "hop",
    heading: "hop",
    cell: ({ hop }) => (hop === NO_PATH ? "none" : (hop?.toFixed(1).replace(".0", "") ?? UNKNOWN)),
  },
];
const COST_COLUMNS = [
  { field: "outcome", heading: "edited first", cell: outcomeCell },
  figureColumn("toGold", "to gold"),
  figureColumn("wasted", "wasted"),
];
const RESULT_COLUMNS = [
  ...(report.showsHits ? HIT_COLUMNS : COST_COLUMNS),
  figureColumn("tokens", "tokens"),
].filter(
  ({ field }) =>
    field === "outcome" || report.tasks.some((task) => task.results.some((each) => each?.[field] != null)),
);

/** It always offers the same choices. Each has the number of tasks that the other filters leave for it. */
function filterPicker(label, key, address) {
  const [valuesOf, isLeft] = [filterValues(address)[key], matcher({ ...address, [key]: "" })];
  const entries = taskEntries(address);
  const tally = new Map([...entries.flatMap(filterValues({})[key]), address[key]].map((value) => [value, 0]));
  for (const entry of entries.filter(isLeft)) {
    for (const value of new Set(valuesOf(entry))) tally.set(value, (tally.get(value) ?? 0) + 1);
  }
  const values = [...tally.keys()].filter(Boolean).sort();
  const choices = values.map((value) => [value, `${value} (${whole(tally.get(value))})`]);
  return values.length > 0 && picker(label, key, [["", "all"], ...choices], address[key] ?? "", { rows: "" });
}

function filterBar(address, pair) {
  const oninput = (event) => amend({ search: event.target.value, rows: "" });
  const search = html("input", { id: "search", type: "search", value: address.search ?? "", oninput });
  const whose = [["", "either system"], ...pair.map(({ name }) => [name, name])];
  const clear = () => amend(Object.fromEntries(TASK_FILTERS.map((key) => [key, ""])));
  return html(
    "div",
    { class: "toolbar" },
    html("label", { class: "field wide" }, html("span", {}, "Search ids, titles and files"), search),
    pairPickers(pair, { of: "" }),
    filterPicker("Result", "result", address),
    filterPicker("Outcome", "outcome", address),
    pair.length > 1 && picker("Outcome of", "of", whose, address.of ?? ""),
    filterPicker("Repository", "repo", address),
    filterPicker("Tag", "tag", address),
    button("clear", "Clear filters", TASK_FILTERS.some((key) => address[key]) && clear),
  );
}

function tableHead(address, pair) {
  const sortable = (heading, key, style) => {
    const order = { [key]: "ascending", [`-${key}`]: "descending" }[address.sort];
    const onclick = () => amend({ sort: order === "ascending" ? `-${key}` : key });
    const sorter = html("button", { id: `sort-${key}`, onclick }, heading);
    return html("th", { class: style, "aria-sort": order }, sorter);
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
    report.showsHits && html("tr", { class: "names" }, html("td", { colspan: pair.length }), names),
    html("tr", {}, sortable(report.noun, "id"), pair.length > 1 && sortable("result", "result"), columns),
  );
}

function taskRow({ task, results, result }, address, pair) {
  const href = link({ task: task.id, ...carried(address), system: address.of });
  const name = [
    html("a", { href }, task.id),
    !hasReplay(task.id) && html("span", { class: "faint" }, " (no replay)"),
  ];
  const cells = results.map((own, side) =>
    RESULT_COLUMNS.map(({ heading, cell }, at) => {
      const attributes = {
        class: classes(at ? "number" : "group", pair[side].colour),
        "data-heading": at || !report.showsHits ? heading : pair[side].name,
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
  const widths = pair.map(() => RESULT_COLUMNS.map(({ field }) => html("col", { class: `${field}-column` })));
  const columns = html(
    "colgroup",
    {},
    html("col", { class: "task-column" }),
    pair.length > 1 && html("col", { class: "result-column" }),
    widths,
  );
  const table = html("table", { class: "tasks" }, columns, tableHead(address, pair), html("tbody", {}, rows));
  const onclick = () => amend({ rows: limit + 2 * ROWS_AT_ONCE });
  const count = [
    `${whole(entries.length)} of ${counted(report.tasks.length, report.noun)}`,
    address.decoy && [", misled by ", html("span", { class: "path" }, address.decoy)],
    pair.length > 1
      ? `. Won and lost are ${pair[1].name} against ${pair[0].name}, on ${report.metric}.`
      : ".",
  ];
  const more = [
    `The first ${whole(limit)} of ${whole(entries.length)}. `,
    button("more", "Show more", onclick),
  ];
  const words = ["gold", report.showsHits && "exact", ...RESULT_COLUMNS.map(({ heading }) => heading)];
  return [
    filterBar(address, pair),
    html(
      "div",
      { class: "task-count" },
      html("p", { class: "aside", id: "count" }, count),
      termsLine(`${words} ${report.measure} tokens`),
    ),
    html("div", { class: "card" }, table),
    entries.length > limit && html("p", { class: "more aside" }, more),
    omissions(),
  ];
}
