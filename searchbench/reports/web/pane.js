// One run's side of a replay: how it ended, its map, its steps and the present one.

import { amend } from "./address.js";
import { report } from "./data.js";
import { classes, html, list } from "./dom.js";
import { counted, whole } from "./format.js";
import { ringMap } from "./map.js";
import {
  distanceWords,
  fileAt,
  focusAt,
  spentOn,
  stepAddress,
  stepLink,
  withShortPaths,
} from "./playhead.js";
import { spendLine } from "./spend.js";
import { stepDetail } from "./step-detail.js";
import { explained } from "./terms.js";
import { systemName } from "./widgets.js";

function endWords(file) {
  if (report.showsHits) return file ? `answer ${file.path}` : "no answer";
  return file ? `edited ${file.path}` : "end";
}

function stepRow(replay, { run, position: present }, position, address) {
  const [step, focus] = [run.steps[position], focusAt(run, position)];
  const file = focus && fileAt(replay, focus[0]);
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    amend(stepAddress(run, position));
  };
  const words = step?.action ?? endWords(file);
  const href = stepLink(address, run, step?.number);
  // Tab passes the list in one press, and the arrow keys move within it.
  const tabindex = position === present ? 0 : -1;
  return html(
    "a",
    { href, onclick, tabindex, title: words, "aria-current": position === present && "step" },
    html("span", { class: "faint number" }, step?.number ?? "◆"),
    html("span", { class: "action" }, withShortPaths(replay, words)),
    html("span", { class: "tokens number faint" }, step && whole(spentOn(run, position))),
    html("span", { class: classes("hop", file?.hop === 0 && "gold") }, file && distanceWords(file)),
  );
}

function stepList(replay, side, address) {
  const rows = Array.from({ length: side.run.steps.length + 1 }, (_, position) =>
    stepRow(replay, side, position, address),
  );
  const headings = [
    "",
    counted(side.run.steps.length, "step"),
    "tokens",
    replay.gold.length > 0 && "nearest",
  ];
  return html(
    "div",
    { class: "step-list" },
    html(
      "p",
      { class: "step-headings" },
      headings.map((words, at) => html("span", { class: at > 1 && "number" }, words)),
    ),
    html(
      "nav",
      { key: address.task, class: "steps scrolls", "aria-label": `Steps of ${side.system.name}` },
      rows,
    ),
  );
}

function milestones(run, address) {
  const links = run.milestones.map(([words, step]) =>
    html("li", {}, html("a", { href: stepLink(address, run, step) }, `${words} at step ${step}`)),
  );
  return links.length > 0 && list("milestones", links);
}

export function pane(replay, layout, side, address) {
  const { run, system } = side;
  const crowded =
    layout.leftOff > 0 && html("figcaption", {}, `${counted(layout.leftOff, "more file")} not drawn`);
  return html(
    "section",
    { class: classes("pane card", system.colour, side.leads && "leads") },
    html(
      "header",
      {},
      html("h2", {}, systemName(system)),
      html("p", { class: "story" }, explained(run.story, new Set(["gold", "exact", "evidence tokens"]))),
      spendLine(run),
      milestones(run, address),
    ),
    html(
      "div",
      { class: "position" },
      replay.gold.length > 0 && html("figure", {}, ringMap(replay, layout, side), crowded),
      stepList(replay, side, address),
    ),
    stepDetail(replay, address.task, side),
  );
}
