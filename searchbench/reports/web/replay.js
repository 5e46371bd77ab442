// One task's runs side by side, with the buttons and keys that step through them.

import { amend, carried, go, link, readAddress, shownPair } from "./address.js";
import { loadReplay, report } from "./data.js";
import { html } from "./dom.js";
import { counted, shellWord, whole } from "./format.js";
import { markKey } from "./marks.js";
import { pane } from "./pane.js";
import { revealLeadingStep } from "./place.js";
import { fileAt, positionOf, sidesOf, stepAddress } from "./playhead.js";
import { ringLayout } from "./ring-layout.js";
import { spendCard } from "./spend.js";
import { matchingEntries } from "./task-query.js";
import { explained, term } from "./terms.js";
import { timeline } from "./timeline.js";
import { button, card, cutText, notice, omissions, pairPickers, picker, wrappable } from "./widgets.js";

const CARD_PADDING = 34;
const NARROWEST_AXIS = 240;
const MOST_GOLD = 4;

/** main.js presses the button whose `aria-keyshortcuts` names a key. A phone shows only `short`. */
function keyButton(id, key, sign, words, short, onclick) {
  const labels = [html("span", { class: "long" }, words), html("span", { class: "short" }, short)];
  return button(id, [html("kbd", {}, sign), labels], onclick, {
    "aria-keyshortcuts": key,
    "aria-label": words,
  });
}

function switchSide(leader, other) {
  amend({ ...stepAddress(other.run, other.position), beside: stepAddress(leader.run, leader.position).step });
  const [first, second] = document.querySelectorAll(".pane");
  if (first.offsetTop !== second.offsetTop) requestAnimationFrame(revealLeadingStep);
}

/** Every button is always there, and as wide, so that none moves from under the pointer. */
function controls(address, ids, sides) {
  const [leader, other] = [sides.find((side) => side.leads), sides.find((side) => !side.leads)];
  const neighbour = (from, by) => ids[ids.indexOf(from.task) + by];
  // The address is read at the press, since a quick second press comes before the page is drawn again.
  const opener = (by) =>
    neighbour(address, by) &&
    (() => {
      const now = readAddress();
      go(
        link({
          task: neighbour(now, by) ?? now.task,
          ...carried(now),
          system: now.system,
          repeat: now.repeat,
        }),
      );
    });
  const positions = leader ? leader.run.steps.length + 1 : 0;
  const mover = (by) =>
    positions > 1 && (() => amend(stepAddress(leader.run, (leader.position + by + positions) % positions)));
  return html(
    "div",
    { class: "controls buttons" },
    keyButton("previous-task", "k", "K", `Previous ${report.noun}`, "‹ Prev", opener(-1)),
    keyButton("back", "ArrowLeft", "←", "Back", "Back", mover(-1)),
    keyButton("forward", "ArrowRight", "→", "Step", "Step", mover(1)),
    report.pair.length > 1 &&
      keyButton("switch", "s", "S", "Switch side", "Side", other && (() => switchSide(leader, other))),
    keyButton("next-task", "j", "J", `Next ${report.noun}`, "Next ›", opener(1)),
  );
}

function taskFacts(replay) {
  const gold = replay.gold.map((file) =>
    html("span", { class: "path gold" }, "★\u00a0", wrappable(fileAt(replay, file).path)),
  );
  const others = gold.slice(MOST_GOLD).map((file) => html("div", {}, file));
  const moreGold =
    others.length > 0 &&
    html("details", { key: "gold" }, html("summary", {}, `${others.length} more`), others);
  const leftOut = Object.entries(replay.leftOut).map(([file, reason]) => `${file} (${reason})`);
  const issue = html(
    "details",
    {},
    html("summary", {}, report.showsHits ? "Issue" : `The whole ${report.noun}`),
    html("pre", { class: "issue output scrolls", tabindex: 0 }, cutText(replay.issue)),
    leftOut.length > 0 &&
      html("p", { class: "aside" }, `Changed, but not counted as gold: ${leftOut.join(", ")}.`),
  );
  const chance =
    replay.chance != null &&
    html("span", { class: "faint" }, explained(`chance: hop ${replay.chance.toFixed(1)}`));
  return html(
    "div",
    { class: "facts" },
    gold.length > 0 && term("gold"),
    gold.slice(0, MOST_GOLD),
    moreGold,
    chance,
    replay.issue && issue,
  );
}

function runPickers(replay, address) {
  const repeats = [...new Set(replay.runs.map((run) => String(run.repeat)))].map((repeat) => [
    repeat,
    repeat,
  ]);
  const restart = { system: "", step: "", beside: "" };
  return html(
    "div",
    { class: "toolbar" },
    pairPickers(shownPair(address), { ...restart, of: "" }),
    repeats.length > 1 && picker("Repeat", "repeat", repeats, String(Number(address.repeat) || 0), restart),
  );
}

function absentReplay(id, isListed) {
  if (!isListed && report.listsAll) return notice(`This report has no ${report.noun} named "${id}".`);
  const command = html("code", {}, `searchbench replay BUNDLE ${shellWord(id)}`);
  const title = `This file has no replay of this ${report.noun}`;
  return card(title, html("p", {}, "In a terminal: ", command), omissions());
}

function wrongPlace(address, sides) {
  const run = sides.find((side) => side.leads)?.run;
  if (!run) return notice(`No system shown here ran this ${report.noun}.`);
  const isShown = report.showsHits && shownPair(address).some(({ name }) => name === address.system);
  if (isShown && run.system !== address.system)
    return notice(`${address.system} did not run this ${report.noun}.`);
  if (address.repeat && address.repeat !== String(run.repeat))
    return notice(`${run.system} has no repeat ${address.repeat}.`);
  const took = counted(run.steps.length, "step");
  return (
    address.step &&
    positionOf(run, address.step) < 0 &&
    notice(`${run.system} has no step ${address.step}: it took ${took}.`)
  );
}

export async function replayView(address, width) {
  const task = report.tasks.find(({ id }) => id === address.task);
  const replay = await loadReplay(address.task);
  const ids = matchingEntries(address).map((entry) => entry.task.id);
  const place =
    ids.includes(address.task) && ` · ${whole(ids.indexOf(address.task) + 1)} of ${whole(ids.length)}`;
  const sides = replay ? sidesOf(replay, address) : [];
  const head = [
    html(
      "div",
      { class: "task-head" },
      html("p", { class: "aside" }, address.task, place),
      html("h1", {}, task?.title || address.task),
    ),
    controls(address, ids, sides),
  ];
  if (!replay) return [head, absentReplay(address.task, task)];
  const layout = ringLayout(replay, sides);
  const key = markKey(sides.some(({ run }) => run.steps.some((step) => step.frontier.length > 0)));
  const hasSteps = sides.some(({ run }) => run.steps.length > 0);
  const heading = `${replay.gold.length ? "Distance to gold" : "Steps"} by ${replay.measure} tokens`;
  const axis =
    hasSteps &&
    card(
      explained(heading, new Set(["gold"])),
      timeline(replay, sides, Math.max(width - CARD_PADDING, NARROWEST_AXIS)),
      key,
    );
  const panes = sides.map((side) => pane(replay, layout, side, address));
  const spends = sides.map((side) => spendCard(replay, side, address));
  return [
    wrongPlace(address, sides),
    head,
    taskFacts(replay),
    runPickers(replay, address),
    axis || (replay.gold.length > 0 && key),
    html("div", { class: "panes columns" }, panes),
    hasSteps && [
      html("h2", { class: "section" }, "Where the tokens went"),
      html("div", { class: "columns" }, spends),
    ],
  ];
}
