// The runs on one token axis, with the distance to gold at each step.

import { amend } from "./address.js";
import { svg } from "./dom.js";
import { compact, whole } from "./format.js";
import { mark } from "./marks.js";
import { ANSWER, fileAt, focusAt, NO_PATH, spentAt, stepAddress } from "./playhead.js";

const LANE_HEIGHT = 26;
const AXIS_LEFT = 62;
const ANSWER_COLUMN = 58;
const FARTHEST_LANE = 4;

/** Lanes are drawn from the highest rank down to gold. */
function laneOf(replay, focus) {
  if (!focus) return { rank: NO_PATH + 1, name: "no file" };
  const { hop } = fileAt(replay, focus[0]);
  if (hop == null) return { rank: 1, name: replay.gold.length ? "not gold" : "a file" };
  if (hop === NO_PATH) return { rank: hop, name: "no path" };
  return hopLane(Math.min(hop, FARTHEST_LANE));
}

function hopLane(hop) {
  return { rank: hop, name: hop ? `hop ${hop}${hop === FARTHEST_LANE ? "+" : ""}` : "gold" };
}

function lanesOf(replay, paths) {
  const used = paths.flat().map((point) => point.lane);
  const hops = used.filter((lane) => lane.rank <= FARTHEST_LANE).map((lane) => lane.rank);
  const rungs = replay.chance == null ? Math.min(replay.gold.length, 1) : Math.max(2, ...hops) + 1;
  const ladder = Array.from({ length: rungs }, (_, hop) => hopLane(hop));
  const byRank = new Map([...ladder, ...used].map((lane) => [lane.rank, lane]));
  return [...byRank.values()].sort((one, other) => other.rank - one.rank);
}

function tokenTicks(most, room) {
  const rough = Math.max(most / Math.max(room / 90, 2), 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, number) => number * step);
}

function runPath(side, points, x, y) {
  const { run } = side;
  const places = points.map((point, at) => [
    x(at < run.steps.length ? spentAt(run, at) : ANSWER),
    y(point.lane),
  ]);
  const seen = places.filter((_, at) => points[at].focus && at < run.steps.length);
  const marks = points.map(({ focus, lane }, at) => {
    const name = at < run.steps.length ? `step ${run.steps[at].number}` : "answer";
    const hint = `${run.system}, ${name}: ${lane.name}, ${whole(spentAt(run, at))} tokens`;
    const onclick = () => amend(stepAddress(run, at));
    const target = svg("circle", { class: "target", cx: places[at][0], cy: places[at][1], r: 7 });
    return svg(
      "g",
      { class: "stop", onclick },
      svg("title", {}, hint),
      target,
      mark(focus?.[1] ?? "unseen", ...places[at]),
    );
  });
  return svg(
    "g",
    { class: side.system.colour },
    svg("polyline", { class: "curve", points: seen.join(" ") }),
    seen.length > 0 &&
      svg("polyline", { class: "curve last", points: [seen.at(-1), places.at(-1)].join(" ") }),
    marks,
    mark("cursor", ...places[side.position]),
  );
}

export function timeline(replay, sides, width) {
  const paths = sides.map(({ run }) =>
    Array.from({ length: run.steps.length + 1 }, (_, position) => {
      const focus = focusAt(run, position);
      return { focus, lane: laneOf(replay, focus) };
    }),
  );
  const lanes = lanesOf(replay, paths);
  const most = Math.max(1, ...sides.map(({ run }) => spentAt(run, run.steps.length)));
  const [room, base] = [width - AXIS_LEFT - ANSWER_COLUMN - 20, lanes.length * LANE_HEIGHT + 6];
  const x = (tokens) => (tokens === ANSWER ? width - 24 : AXIS_LEFT + (tokens / most) * room);
  const y = ({ rank }) => (lanes.findIndex((lane) => lane.rank === rank) + 0.5) * LANE_HEIGHT + 4;
  const below = (at, words) =>
    svg("text", { class: "muted", x: at, y: base + 16, "text-anchor": "middle" }, words);
  const grid = lanes.map((lane) => [
    svg("line", { class: lane.rank ? "grid" : "goal", x1: AXIS_LEFT, x2: width, y1: y(lane), y2: y(lane) }),
    svg("text", { class: lane.rank ? "muted" : "gold", x: 0, y: y(lane) + 4 }, lane.name),
  ]);
  const { run, position } = sides.find((side) => side.leads);
  const now = x(position < run.steps.length ? spentAt(run, position) : ANSWER);
  // The two runs ride a little above and below a lane, so that neither hides the other.
  const apart = (side) => (lane) => y(lane) + (sides.length > 1 ? side * 10 - 5 : 0);
  return svg(
    "svg",
    {
      class: "chart timeline",
      viewBox: `0 0 ${width} ${base + 22}`,
      "aria-label": "Distance to gold by tokens spent",
    },
    grid,
    svg("line", { class: "now", x1: now, x2: now, y1: 0, y2: base }),
    svg("text", { class: "muted", x: 0, y: base + 16 }, "tokens"),
    tokenTicks(most, room).map((tick) => below(x(tick), compact(tick))),
    below(x(ANSWER), "answer"),
    sides.map((side, at) => runPath(side, paths[at], x, apart(at))),
  );
}
