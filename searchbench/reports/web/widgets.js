// Small parts that several views share.

import { amend } from "./address.js";
import { report } from "./data.js";
import { html, svg } from "./dom.js";
import { counted } from "./format.js";

export function card(title, ...children) {
  return html("section", { class: "card" }, title && html("h2", {}, title), children);
}

export function systemName({ name, colour, description }) {
  const described = description && html("span", { class: "description" }, ` ${description}`);
  return html("span", { class: `system ${colour}` }, name, described);
}

/** A path that wraps after a slash where it can. */
export function wrappable(path) {
  return path.split(/(?<=\/)/).map((part, at) => [at > 0 && html("wbr"), part]);
}

export function notice(...words) {
  return html("p", { class: "notice", role: "alert" }, words);
}

/** With no `onclick` it does nothing, but can still hold the focus, which a disabled button cannot. */
export function button(id, words, onclick, attributes = {}) {
  return html("button", { id, class: "button", "aria-disabled": !onclick, onclick, ...attributes }, words);
}

/** A bar that is `share` full, in the colour of the system around it. */
export function shareBar(share) {
  const filled = svg("rect", { width: `${100 * share}%`, height: "100%" });
  return svg("svg", { class: "share", "aria-hidden": "true" }, filled);
}

/** `choices` are pairs of a value and its words. Choosing one puts it in the address under `key`. */
export function picker(label, key, choices, chosen, alsoChanged = {}) {
  const options = choices.map(([value, words]) => html("option", { value }, words));
  const onchange = (event) => amend({ ...alsoChanged, [key]: event.target.value });
  const select = html("select", { id: `pick-${key}`, value: chosen, onchange }, options);
  return html("label", { key, class: "field" }, html("span", {}, label), select);
}

export function pairPickers(pair, alsoChanged = {}) {
  if (report.systems.length <= 2 || pair.length < 2) return [];
  const choices = report.systems.map(({ name }) => [name, name]);
  const both = { left: pair[0].name, right: pair[1].name, ...alsoChanged };
  return [
    picker("Baseline", "left", choices, pair[0].name, both),
    picker("Compared", "right", choices, pair[1].name, both),
  ];
}

/** A text is a string, or its start, the number of characters cut and its end. */
export function cutText(text) {
  if (typeof text === "string") return text;
  const [start, missing, end] = text;
  return [
    start,
    html("mark", { class: "cut" }, `${counted(missing, "character")} cut from this report`),
    end,
  ];
}

export function omissions() {
  return report.omissions.map((words) => html("p", { class: "aside" }, words));
}
