// Which tasks an address asks for, and in what order.

import { shownPair } from "./address.js";
import { hasReplay, report } from "./data.js";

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
    // Where nothing is compared, each task was run by one system.
    const results = report.showsHits
      ? columns.map((column) => task.results[column])
      : [task.results.find(Boolean)];
    return { task, results, result: contest(results) };
  });
}

/** For each filter that has choices, the values that an entry has. */
export function filterValues(address) {
  const only = report.systems.findIndex((system) => system.name === address.of);
  const judged = (entry) => (only < 0 ? entry.results : [entry.task.results[only]]).filter(Boolean);
  return {
    result: (entry) => [entry.result],
    outcome: (entry) => judged(entry).flatMap((each) => Object.keys(each.outcomes)),
    decoy: (entry) => judged(entry).flatMap((each) => each.decoys),
    repo: ({ task }) => [task.repo],
    tag: ({ task }) => task.tags,
  };
}

export function matcher(address) {
  const words = (address.search ?? "").toLowerCase();
  const chosen = Object.entries(filterValues(address)).filter(([key]) => address[key]);
  const text = ({ task, results }) =>
    [task.id, task.title, ...results.map((each) => each?.answer)].join("\n");
  return (entry) =>
    chosen.every(([key, valuesOf]) => valuesOf(entry).includes(address[key])) &&
    (!words || text(entry).toLowerCase().includes(words));
}

function sortValue({ task, results, result }, key) {
  const [field, side] = key.split(".");
  if (field === "result") return RESULT_ORDER[result];
  if (field === "outcome")
    return results[side] && [...Object.keys(results[side].outcomes), results[side].answer].join();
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
  const entries = matchingEntries(address).filter(({ task }) => hasReplay(task.id));
  const differing = entries.find(({ result }) => result === "won" || result === "lost");
  const missed = entries.find(({ results }) => results.some((each) => each?.missed));
  return (differing ?? missed ?? entries[0])?.task ?? report.tasks[0];
}
