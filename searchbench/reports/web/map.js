// What a run has seen so far, lit up on the rings.

import { printable, svg } from "./dom.js";
import { mark } from "./marks.js";
import { distanceWords, focusAt, withShortPaths } from "./playhead.js";
import { MAP_RADIUS } from "./ring-layout.js";

const DEPTH_OF_KIND = ["unseen", "listed", "shown", "frontier", "anchor", "opened", "answer"];
const LETTER_WIDTH = 6.7;
const LONGEST_NAME = 22;
const MOST_NAMES = 6;

function kindsSoFar({ run, position }) {
  const kinds = new Map();
  const raise = (file, kind) => {
    if (DEPTH_OF_KIND.indexOf(kind) > DEPTH_OF_KIND.indexOf(kinds.get(file))) kinds.set(file, kind);
  };
  const steps = run.steps.slice(0, position + 1);
  for (const [file, level] of steps.flatMap((step) => step.seen)) raise(file, level);
  for (const [file, , depth] of steps.at(-1)?.frontier ?? []) raise(file, depth ? "frontier" : "anchor");
  if (position === run.steps.length && run.answer.length) raise(run.answer[0], "answer");
  return kinds;
}

function overlaps(one, other, margin) {
  return (
    Math.abs(one.x - other.x) < one.reach + other.reach + margin && Math.abs(one.y - other.y) < 13 + margin
  );
}

function spotsBeside(node, reach, gap) {
  const inside = (x) => Math.min(Math.max(x, reach - MAP_RADIUS), MAP_RADIUS - reach);
  const stacked = [0, reach - 8, 8 - reach].flatMap((dx) =>
    [gap + 7, -gap - 7].map((dy) => ({ x: inside(node.x + dx), y: node.y + dy, reach })),
  );
  const level = [reach + gap, -reach - gap].map((dx) => ({ x: node.x + dx, y: node.y, reach }));
  return [...stacked.slice(0, 2), ...level, ...stacked.slice(2)].filter(
    ({ x, y }) => inside(x) === x && Math.abs(y) + 7 <= MAP_RADIUS,
  );
}

/** The first two files are named where that hides the fewest marks; the rest only well clear of any. */
function nameLabels(replay, named, lit, taken) {
  return named.flatMap((node, rank) => {
    const whole = printable(withShortPaths(replay, node.path));
    const name =
      whole.length > LONGEST_NAME ? `${whole.slice(0, 10)}…${whole.slice(11 - LONGEST_NAME)}` : whole;
    const isNeeded = rank < 2;
    const others = lit.filter((other) => other !== node).map((other) => ({ ...other, reach: 7 }));
    const crowding = (spot) => others.filter((other) => overlaps(spot, other, isNeeded ? 0 : 7)).length;
    const [spot] = spotsBeside(node, (name.length * LETTER_WIDTH) / 2 + 1, isNeeded ? 13 : 8)
      .filter((each) => !taken.some((other) => overlaps(each, other, 0)))
      .sort((one, other) => crowding(one) - crowding(other));
    if (!spot || (!isNeeded && crowding(spot))) return [];
    taken.push(spot);
    const style = `name halo ${node.hop === 0 ? "gold" : ""}`;
    return svg("text", { class: style, x: spot.x, y: spot.y + 4, "text-anchor": "middle" }, name);
  });
}

export function ringMap(replay, { rings, nodes }, side) {
  const kinds = kindsSoFar(side);
  const isOpen = (file) => ["opened", "answer"].includes(kinds.get(file));
  const isSolid = (file) => isOpen(file) || replay.gold.includes(file);
  const edge = (style, ends) => {
    const [from, to] = ends.map((file) => nodes.get(file));
    return from && to && svg("line", { class: style, x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  };
  const route = side.position === side.run.steps.length ? side.run.route : [];
  const focus = nodes.get(focusAt(side.run, side.position)?.[0]);
  const all = [...nodes.values()];
  const marks = all.map(({ number, x, y, ...file }) => {
    const kind = kinds.get(number) ?? "unseen";
    const hint = [file.path, distanceWords(file), kind].filter(Boolean).join(", ");
    if (file.hop !== 0) return mark(kind, x, y, hint);
    return svg(
      "g",
      { class: isOpen(number) ? "reached" : kind === "unseen" ? "unreached" : "glimpsed" },
      mark("gold", x, y, hint),
    );
  });
  const named = new Set([
    focus,
    ...replay.gold.map((file) => nodes.get(file)),
    ...all.filter((node) => isOpen(node.number)),
  ]);
  const ringLabels = rings.map(({ radius, name }) => ({ x: 0, y: -radius, reach: name.length * 3.2, name }));
  const lit = all.filter((node) => kinds.has(node.number) || node.hop === 0);
  return svg(
    "svg",
    {
      class: "chart map",
      viewBox: `${-MAP_RADIUS} ${-MAP_RADIUS} ${2 * MAP_RADIUS} ${2 * MAP_RADIUS}`,
      "aria-label": "Files in rings by hop from gold",
    },
    rings.map(({ radius }) => svg("circle", { class: "ring", r: radius })),
    replay.edges.filter((ends) => ends.every(isSolid)).map((ends) => edge("edge", ends)),
    route.map(([source, , , target]) => edge("edge route", [source, target])),
    ringLabels.map(({ y, name }) =>
      svg("text", { class: "muted halo", y: y + 4, "text-anchor": "middle" }, name),
    ),
    marks,
    focus && mark("cursor", focus.x, focus.y),
    nameLabels(replay, [...named].filter(Boolean).slice(0, MOST_NAMES), lit, ringLabels),
  );
}
