// Draws the view that the address names, and again whenever it changes.

import { link, readAddress } from "./address.js";
import { html } from "./dom.js";
import { missesView } from "./misses.js";
import { overview } from "./overview.js";
import { revealPresentSteps } from "./pane.js";
import { replayView } from "./replay.js";
import { taskFilters, tellingTask } from "./task-query.js";
import { tasksView } from "./tasks.js";

const VIEWS = new Map([
  ["overview", overview],
  ["tasks", tasksView],
  ["misses", missesView],
  ["replay", replayView],
]);
const MAIN = document.getElementById("view");
let drawn = {};

function tabs(view, address) {
  const filters = taskFilters(address);
  const task = address.task ?? tellingTask(address)?.id;
  return [...VIEWS.keys()]
    .filter((name) => name !== "replay" || task)
    .map((name) => {
      const href = link({ ...(name === "replay" ? { task } : { view: name }), ...filters });
      return html("a", { href, "aria-current": name === view && "page" }, name);
    });
}

/** The control in use is drawn anew with the rest, so it is given its focus and caret back. */
function replaceKeepingFocus(content) {
  const { id, selectionStart, selectionEnd } = document.activeElement;
  MAIN.replaceChildren(content);
  const control = id && document.getElementById(id);
  if (control) control.focus({ preventScroll: true });
  if (control && selectionStart != null) control.setSelectionRange(selectionStart, selectionEnd);
}

async function draw() {
  const [hash, address, width] = [location.hash, readAddress(), MAIN.clientWidth];
  const named = VIEWS.has(address.view) && address.view !== "replay" ? address.view : "overview";
  const view = address.task ? "replay" : named;
  const parts = await VIEWS.get(view)(address, width);
  if (hash !== location.hash) return;
  const isSamePage = drawn.view === view && drawn.task === address.task;
  // A shorter step must not pull the page up from under the reader.
  MAIN.style.minHeight = isSamePage ? `${scrollY + innerHeight - MAIN.offsetTop}px` : "";
  document.getElementById("views").replaceChildren(...tabs(view, address));
  replaceKeepingFocus(html("div", { class: `view ${view}-view` }, parts));
  revealPresentSteps();
  if (!isSamePage) scrollTo(0, 0);
  drawn = { view, task: address.task, width };
}

function pressShortcut(event) {
  if (event.metaKey || event.ctrlKey || event.altKey || event.target.matches("input, select")) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const button = buttons.find(
    (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
  );
  if (!button) return;
  event.preventDefault();
  button.click();
}

addEventListener("hashchange", draw);
addEventListener("keydown", pressShortcut);
addEventListener("resize", () => drawn.view === "replay" && drawn.width !== MAIN.clientWidth && draw());
draw();
