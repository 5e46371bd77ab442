// Small parts that several views share.

import { amend } from "./address.js";
import { report } from "./data.js";
import { classes, html } from "./dom.js";
import { counted } from "./format.js";

export function card(title, ...children) {
  return html("section", { class: "card" }, title && html("h2", {}, title), children);
}

export function systemName(system) {
  return html("span", { class: `system ${system.colour}` }, system.name);
}

/** `align` has an l or an r for each column. */
export function plainTable({ headers, rows, align }) {
  const cell = (tag) => (content, column) => {
    const isNested = typeof content === "string" && content.startsWith(" ");
    return html(tag, { class: classes(align[column] === "r" && "number", isNested && "nested") }, content);
  };
  const head = html("thead", {}, html("tr", {}, headers.map(cell("th"))));
  const body = rows.map((row) => html("tr", {}, row.map(cell("td"))));
  return html("div", { class: "scroller" }, html("table", {}, head, html("tbody", {}, body)));
}

/** `choices` are pairs of a value and its words. Choosing one puts it in the address under `key`. */
export function picker(label, key, choices, chosen, alsoChanged = {}) {
  const options = choices.map(([value, words]) =>
    html("option", { value, selected: value === chosen }, words),
  );
  const onchange = (event) => amend({ ...alsoChanged, [key]: event.target.value });
  const select = html("select", { id: `pick-${key}`, onchange }, options);
  return html("label", { class: "field" }, html("span", {}, label), select);
}

export function pairPickers(pair, alsoChanged = {}) {
  if (report.systems.length <= 2) return [];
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
