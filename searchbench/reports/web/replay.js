// One task's runs side by side, with the buttons and keys that step through them.

import { amend, link, shownPair } from "./address.js";
import { loadReplay, report } from "./data.js";
import { html } from "./dom.js";
import { shellWord } from "./format.js";
import { markKey } from "./marks.js";
import { pane } from "./pane.js";
import { fileAt, sidesOf, stepAddress } from "./playhead.js";
import { ringLayout } from "./ring-layout.js";
import { matchingEntries, taskFilters } from "./task-query.js";
import { timeline } from "./timeline.js";
import { card, cutText, omissions, pairPickers, picker } from "./widgets.js";

const CARD_PADDING = 34;
const NARROWEST_AXIS = 240;
let isIssueOpen = false;

/** main.js presses the button whose `aria-keyshortcuts` names a key. */
function keyButton(id, key, sign, words, onclick) {
  const attributes = { id, type: "button", class: "button", "aria-keyshortcuts": key, disabled: !onclick };
  return html("button", { ...attributes, onclick }, html("kbd", {}, sign), words);
}

function taskButtons(address) {
  const ids = matchingEntries(address).map(({ task }) => task.id);
  const opener = (id) => id && (() => location.assign(link({ task: id, ...taskFilters(address) })));
  const at = ids.indexOf(address.task);
  return html(
    "div",
    { class: "buttons" },
    keyButton("previous-task", "k", "K", "Previous task", opener(ids[at - 1])),
    keyButton("next-task", "j", "J", "Next task", opener(ids[at + 1])),
  );
}

function stepButtons(sides) {
  const { run, position } = sides.find((side) => side.leads);
  const other = sides.find((side) => !side.leads);
  const positions = run.steps.length + 1;
  const onward = position === run.steps.length ? "From the start" : "Step";
  const mover = (by) => () => amend(stepAddress(run, (position + by + positions) % positions));
  return html(
    "div",
    { class: "buttons" },
    keyButton("back", "ArrowLeft", "←", "Back", mover(-1)),
    keyButton("forward", "ArrowRight", "→", onward, mover(1)),
    other &&
      keyButton("switch", "s", "S", "Switch side", () => amend(stepAddress(other.run, other.position))),
  );
}

function taskFacts(replay) {
  const gold = replay.gold.map((file) =>
    html("span", { class: "path gold" }, `★ ${fileAt(replay, file).path}`),
  );
  const leftOut = Object.entries(replay.leftOut).map(([file, reason]) => `${file} (${reason})`);
  const ontoggle = (event) => {
    isIssueOpen = event.target.open;
  };
  const issue = html(
    "details",
    { open: isIssueOpen, ontoggle },
    html("summary", {}, "Issue"),
    html("pre", { class: "output issue" }, cutText(replay.issue)),
    leftOut.length > 0 &&
      html("p", { class: "aside" }, `Changed by the fix, but not counted: ${leftOut.join(", ")}.`),
  );
  const chance =
    replay.chance != null && html("span", { class: "faint" }, `chance: hop ${replay.chance.toFixed(1)}`);
  return html("div", { class: "facts" }, gold, chance, replay.issue && issue);
}

function runPickers(replay, address) {
  const repeats = [...new Set(replay.runs.map((run) => String(run.repeat)))].map((repeat) => [
    repeat,
    repeat,
  ]);
  const restart = { system: "", step: "" };
  return html(
    "div",
    { class: "toolbar" },
    pairPickers(shownPair(address), { ...restart, of: "" }),
    repeats.length > 1 && picker("Repeat", "repeat", repeats, address.repeat ?? "0", restart),
  );
}

function absentReplay(id) {
  const command = html("code", {}, `searchbench replay BUNDLE ${shellWord(id)}`);
  return card("This file has no replay of this task", html("p", {}, "In a terminal: ", command), omissions());
}

export async function replayView(address, width) {
  const task = report.tasks.find(({ id }) => id === address.task);
  const replay = await loadReplay(address.task);
  const title = html(
    "div",
    {},
    html("p", { class: "aside" }, address.task),
    html("h1", {}, task?.title || address.task),
  );
  const head = html("div", { class: "task-head" }, title, taskButtons(address));
  if (!replay) return [head, absentReplay(address.task)];
  const sides = sidesOf(replay, address);
  const layout = ringLayout(replay, sides);
  const key = markKey(sides.some(({ run }) => run.steps.some((step) => step.frontier.length > 0)));
  const axis = sides.some(({ run }) => run.steps.length > 0) && [
    html(
      "div",
      { class: "axis-head" },
      html("h2", {}, `Distance to gold by ${replay.measure} tokens`),
      stepButtons(sides),
    ),
    timeline(replay, sides, Math.max(width - CARD_PADDING, NARROWEST_AXIS)),
  ];
  const panes = sides.map((side) => pane(replay, layout, side, address));
  return [
    head,
    taskFacts(replay),
    runPickers(replay, address),
    axis ? card(null, axis, key) : replay.gold.length > 0 && key,
    html("div", { class: "columns" }, panes),
    sides.length === 0 && html("p", { class: "aside" }, "Neither system ran this task."),
  ];
}
