// Where each run of a replay stands. A run's positions are its steps, and then its answer.

import { carried, link, shownPair } from "./address.js";
import { report } from "./data.js";
import { shortPath } from "./format.js";

export const ANSWER = "answer";
export const NO_PATH = 12;

export function fileAt(replay, number) {
  const [path, hop, state] = replay.files[number];
  return { number, path, hop, state };
}

/** The words with each path in them as short as still tells the replay's files apart. */
export function withShortPaths(replay, words) {
  replay.paths ??= replay.files.map(([path]) => path);
  if (replay.paths.includes(words)) return shortPath(words, replay.paths);
  const withShortFolders = words.replace(/(?<!\S)\/(?:[^\s/]+\/){3,}(?=[^\s/.]*(\s|$))/g, "…/");
  return withShortFolders.replace(/(?:[\p{L}\p{N}_.@-]*\/)+[\p{L}\p{N}_.-]+\.\w+/gu, (path) =>
    shortPath(path, replay.paths),
  );
}

export function distanceWords({ hop, state }) {
  if (hop === 0) return "gold";
  if (hop == null) return "";
  return { reachable: `hop ${hop}`, unreachable: "no path" }[state] ?? "absent";
}

export function spentAt(run, position) {
  return run.steps[Math.min(position, run.steps.length - 1)]?.spent ?? 0;
}

export function spentOn(run, position) {
  return spentAt(run, position) - (position ? spentAt(run, position - 1) : 0);
}

/** The step's file nearest to gold and how it was seen, or the first answer. Undefined if there is none. */
export function focusAt(run, position) {
  if (position < run.steps.length) return run.steps[position].seen[0];
  return run.answer.length ? [run.answer[0], ANSWER] : undefined;
}

/** The change of address that leads to a position. */
export function stepAddress(run, position) {
  return { system: run.system, step: run.steps[position]?.number ?? ANSWER, beside: "" };
}

export function stepLink(address, { system, repeat }, step = ANSWER) {
  return link({ task: address.task, ...carried(address), system, step, repeat });
}

export function positionOf(run, step) {
  return step === ANSWER ? run.steps.length : run.steps.findIndex(({ number }) => String(number) === step);
}

/** The side that the address names is at its step. The other is at `beside`, or after as many tokens. */
export function sidesOf(replay, address) {
  const repeat = Number(address.repeat) || 0;
  const systems = report.showsHits ? new Set(shownPair(address)) : report.systems;
  const sides = [...systems].flatMap((system) => {
    const runs = replay.runs.filter((run) => run.system === system.name);
    const run = runs.find((each) => each.repeat === repeat) ?? runs[0];
    return run ? [{ system, run, position: run.steps.length }] : [];
  });
  const leader = sides.find((side) => side.system.name === address.system) ?? sides[0];
  if (!leader) return sides;
  leader.leads = true;
  const opensDecoy = ({ seen }) =>
    seen.some(([file, level]) => level === "opened" && replay.files[file][0] === address.decoy);
  const position = address.step
    ? positionOf(leader.run, address.step)
    : leader.run.steps.findIndex(opensDecoy);
  if (position >= 0) leader.position = position;
  for (const other of sides.filter((side) => !side.leads)) {
    const tokens = leader.position < leader.run.steps.length ? spentAt(leader.run, position) : Infinity;
    const places = [
      positionOf(other.run, address.beside),
      other.run.steps.findIndex((step) => step.spent >= tokens),
    ];
    other.position = places.find((at) => at >= 0) ?? other.position;
  }
  return sides;
}
