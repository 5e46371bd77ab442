// One run's side of a replay: how it ended, its map, its steps and the present one.

import { amend, link } from "./address.js";
import { classes, html } from "./dom.js";
import { counted, withoutFolders } from "./format.js";
import { ringMap } from "./map.js";
import { distanceWords, fileAt, focusAt, stepAddress } from "./playhead.js";
import { stepDetail } from "./step-detail.js";
import { systemName } from "./widgets.js";

function stepRow(replay, { run, position: present }, position, address) {
  const [step, focus] = [run.steps[position], focusAt(run, position)];
  const file = focus && fileAt(replay, focus[0]);
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    amend(stepAddress(run, position));
  };
  const words = step?.action ?? (file ? `answer ${file.path}` : "no answer");
  const href = link({ ...address, ...stepAddress(run, position) });
  return html(
    "a",
    { href, onclick, title: words, "aria-current": position === present && "step" },
    html("span", { class: "faint number" }, step?.number ?? "◆"),
    html("span", { class: "action" }, withoutFolders(words)),
    html("span", { class: classes("hop", file?.hop === 0 && "gold") }, file && distanceWords(file)),
  );
}

export function pane(replay, layout, side, address) {
  const rows = Array.from({ length: side.run.steps.length + 1 }, (_, position) =>
    stepRow(replay, side, position, address),
  );
  const crowded =
    layout.leftOff > 0 && html("figcaption", {}, `${counted(layout.leftOff, "more file")} not drawn`);
  return html(
    "section",
    { class: classes("card pane", side.system.colour, side.leads && "leads") },
    html("h2", {}, systemName(side.system)),
    html("p", { class: "story" }, side.run.story),
    html(
      "div",
      { class: "position" },
      replay.gold.length > 0 && html("figure", {}, ringMap(replay, layout, side), crowded),
      html("nav", { class: "steps", "aria-label": `Steps of ${side.system.name}` }, rows),
    ),
    stepDetail(replay, address.task, side),
  );
}

/** Scrolls each list of steps, and not the page, to its present step. */
export function revealPresentSteps() {
  for (const row of document.querySelectorAll(".steps [aria-current]")) {
    row.parentElement.scrollTop = row.offsetTop - row.parentElement.clientHeight / 2;
  }
}
