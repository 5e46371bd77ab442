// Where each run of a replay stands. A run's positions are its steps, and then its answer.

import { shownPair } from "./address.js";

export const ANSWER = "answer";
export const NO_PATH = 12;

export function fileAt(replay, number) {
  const [path, hop, state] = replay.files[number];
  return { number, path, hop, state };
}

export function distanceWords({ hop, state }) {
  if (hop === 0) return "gold";
  if (hop == null) return "";
  return { reachable: `hop ${hop}`, unreachable: "no path" }[state] ?? "no such file";
}

export function spentAt(run, position) {
  return run.steps[Math.min(position, run.steps.length - 1)]?.spent ?? 0;
}

/** The step's file nearest to gold and how it was seen, or the first answer. Undefined if there is none. */
export function focusAt(run, position) {
  if (position < run.steps.length) return run.steps[position].seen[0];
  return run.answer.length ? [run.answer[0], ANSWER] : undefined;
}

/** The change of address that leads to a position. */
export function stepAddress(run, position) {
  return { system: run.system, step: run.steps[position]?.number ?? ANSWER };
}

/** The side that the address names is at its step. The other is where it was after as many tokens. */
export function sidesOf(replay, address) {
  const repeat = Number(address.repeat) || 0;
  const sides = [...new Set(shownPair(address))].flatMap((system) => {
    const runs = replay.runs.filter((run) => run.system === system.name);
    const run = runs.find((each) => each.repeat === repeat) ?? runs[0];
    return run ? [{ system, run, position: run.steps.length }] : [];
  });
  const leader = sides.find((side) => side.system.name === address.system) ?? sides[0];
  if (!leader) return sides;
  leader.leads = true;
  const position = leader.run.steps.findIndex((step) => String(step.number) === address.step);
  if (position < 0) return sides;
  for (const side of sides) {
    const reached = side.run.steps.findIndex((step) => step.spent >= spentAt(leader.run, position));
    if (side.leads || reached >= 0) side.position = side.leads ? position : reached;
  }
  return sides;
}
