// Draws the view that the address names, and again whenever it changes.

import { carried, go, link, readAddress } from "./address.js";
import { report, systemNamed } from "./data.js";
import { html, patch, printable } from "./dom.js";
import { missesView } from "./misses.js";
import { overview } from "./overview.js";
import { changeEntry, holdingStill, returnTo, revealLeadingStep, revealPresentSteps } from "./place.js";
import { replayView } from "./replay.js";
import { stackWideTables } from "./table.js";
import { tellingTask } from "./task-query.js";
import { tasksView } from "./tasks.js";
import { termNotes } from "./terms.js";
import { notice } from "./widgets.js";

const VIEWS = new Map([
  ["overview", overview],
  ["tasks", tasksView],
  ...(report.showsHits ? [["misses", missesView]] : []),
  ["replay", replayView],
]);
const MAIN = document.getElementById("view");
const TITLE = document.title;
let drawnWidth;
let arrival;

function tabs(view, address) {
  const task = address.task ?? tellingTask(address)?.id;
  return [...VIEWS.keys()]
    .filter((name) => name !== "replay" || task)
    .map((name) => {
      const href = link({ ...(name === "replay" ? { task } : { view: name }), ...carried(address) });
      const words = name === "tasks" ? `${report.noun}s` : name;
      return html("a", { href, "aria-current": name === view && "page" }, words);
    });
}

function wrongNames(address) {
  const systems = [address.left, address.right, address.system, address.of].filter(Boolean);
  const unknown = systems.filter((name) => !systemNamed(name));
  return [
    address.view && !VIEWS.has(address.view) && notice(`This report has no view named "${address.view}".`),
    [...new Set(unknown)].map((name) => notice(`This report has no system named "${name}".`)),
  ];
}

async function draw() {
  const [hash, address] = [location.hash, readAddress()];
  const named = VIEWS.has(address.view) && address.view !== "replay" ? address.view : "overview";
  const view = address.task ? "replay" : named;
  drawnWidth = MAIN.clientWidth;
  const parts = await VIEWS.get(view)(address, drawnWidth);
  if (hash !== location.hash) return;
  // A shorter step must not pull the page up from under the reader.
  MAIN.style.minHeight = `${(arrival ? arrival.place?.top || 0 : scrollY) + innerHeight - MAIN.offsetTop}px`;
  holdingStill(() => {
    const attributes = { key: view, class: `view ${view}-view`, tabindex: -1 };
    patch(document.getElementById("views"), tabs(view, address));
    patch(MAIN, [html("div", attributes, wrongNames(address), parts)]);
    stackWideTables();
  });
  document.title = [address.task && printable(address.task), TITLE].filter(Boolean).join(" · ");
  revealPresentSteps();
  if (arrival) settle(arrival, address);
  arrival = null;
}

/** Puts the reader where a newly opened address points, or where they last were on it. */
function settle({ place, isFirst }, address) {
  if (!isFirst && document.activeElement === document.body) MAIN.firstChild.focus({ preventScroll: true });
  if (place) returnTo(place);
  else if (address.step && !document.querySelector(".notice")) revealLeadingStep();
  else scrollTo(0, 0);
}

/** A link is followed here, because in a notebook's frame the browser would look for it in the notebook. */
function followLink(event) {
  const href = event.target.closest('a[href^="#"]')?.getAttribute("href");
  if (!href || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
}

/** A shortcut wins over a focused picker, which would read the key as a choice. */
function pressShortcut(event) {
  if (event.metaKey || event.ctrlKey || event.altKey || event.target.matches("input")) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const button = buttons.find(
    (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
  );
  if (!button) return;
  event.preventDefault();
  button.click();
}

function arrive(event) {
  const place = changeEntry();
  // A link to the present address comes with no `oldURL`, and should lead there again.
  arrival = { place: event?.oldURL && place, isFirst: !event };
  draw();
}

addEventListener("hashchange", arrive);
addEventListener("amend", draw);
addEventListener("click", followLink);
addEventListener("keydown", pressShortcut);
addEventListener("resize", () => drawnWidth !== MAIN.clientWidth && draw());
patch(document.getElementById("terms"), termNotes());
arrive();
