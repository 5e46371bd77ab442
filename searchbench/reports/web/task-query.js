// Which tasks an address asks for, and in what order.

import { shownPair } from "./address.js";
import { report } from "./data.js";

export const TASK_FILTERS = ["search", "result", "outcome", "of", "repo", "tag", "sort", "left", "right"];
const RESULT_ORDER = { lost: 0, won: 1, tied: 2 };

/** Won, lost or tied, for the second of two results against the first. */
function contest([before, after]) {
  if (before?.score == null || after?.score == null) return null;
  const gain = (after.score - before.score) * (report.lowerIsBetter ? -1 : 1);
  return Math.abs(gain) < 1e-12 ? "tied" : gain > 0 ? "won" : "lost";
}

/** Every task, with the results of the systems shown. */
export function taskEntries(address) {
  const columns = shownPair(address).map((system) => report.systems.indexOf(system));
  return report.tasks.map((task) => {
    const results = columns.map((column) => task.results[column]);
    return { task, results, result: contest(results) };
  });
}

function matcher(address) {
  const { result, outcome, repo, tag } = address;
  const words = (address.search ?? "").toLowerCase();
  const only = report.systems.findIndex((system) => system.name === address.of);
  const text = ({ task, results }) =>
    [task.id, task.title, ...results.map((each) => each?.answer)].join("\n");
  const judged = (entry) => (only < 0 ? entry.results : [entry.task.results[only]]);
  return (entry) =>
    (!result || entry.result === result) &&
    (!outcome || judged(entry).some((each) => each?.outcomes[outcome])) &&
    (!repo || entry.task.repo === repo) &&
    (!tag || entry.task.tags.includes(tag)) &&
    (!words || text(entry).toLowerCase().includes(words));
}

function sortValue({ task, results, result }, key) {
  const [field, side] = key.split(".");
  if (field === "result") return RESULT_ORDER[result];
  if (field === "outcome") return results[side] && Object.keys(results[side].outcomes).join();
  return side ? results[side]?.[field] : task[field];
}

/** `sort` is a column's key, after a minus for descending. Unknown values come last either way. */
export function matchingEntries(address) {
  const entries = taskEntries(address).filter(matcher(address));
  if (!address.sort) return entries;
  const sign = address.sort.startsWith("-") ? -1 : 1;
  const values = new Map(entries.map((entry) => [entry, sortValue(entry, address.sort.replace("-", ""))]));
  const collator = new Intl.Collator("en", { numeric: true });
  return entries.sort((one, other) => {
    const [a, b] = [values.get(one), values.get(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

/** The first to replay: one on which the systems differ, or else a miss. */
export function tellingTask(address) {
  const entries = matchingEntries(address);
  const differing = entries.find(({ result }) => result === "won" || result === "lost");
  const missed = entries.find(({ results }) => results.some((each) => each && !each.outcomes["exact hit"]));
  return (differing ?? missed ?? entries[0])?.task ?? report.tasks[0];
}

/** The part of an address that a replay keeps, so that its next task is the table's next row. */
export function taskFilters(address) {
  return Object.fromEntries(TASK_FILTERS.map((key) => [key, address[key]]));
}
