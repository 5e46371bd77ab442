// A table of text and links. One that is too wide for its card becomes a block for each row.

import { amend, link } from "./address.js";
import { report } from "./data.js";
import { classes, html } from "./dom.js";
import { whole } from "./format.js";
import { explained, termsLine } from "./terms.js";
import { button, wrappable } from "./widgets.js";

const MOST_ROWS_WHOLE = 20;
const ROWS_AT_FIRST = 10;
const MOST_COLUMNS_IN_HALF = 4;

/** An id says little, so a task's title stands under it. */
function linkCell({ text, address }) {
  const title = text === address.task && report.tasks.find(({ id }) => id === text)?.title;
  return [
    html("a", { href: link(address) }, wrappable(text)),
    title && html("div", { class: "subtitle" }, title),
  ];
}

/** `align` has an l or an r for each column. A cell is text, an element, or text with the address it links to. */
export function plainTable({ headers, rows, align }) {
  const marked = new Set();
  const side = (column) => align[column] === "r" && "number";
  const head = headers.map((header, column) =>
    html("th", { class: side(column) }, explained(header, marked)),
  );
  const cell = (content, column) => {
    const isText = typeof content === "string";
    const style = classes(side(column), isText && content.startsWith(" ") && "nested");
    const linked = content.address && linkCell(content);
    const shown = linked || (isText && !column ? explained(content, marked) : content);
    return html("td", { class: style, "data-heading": column > 0 && headers[column] }, shown);
  };
  const body = rows.map((row) => html("tr", {}, row.map(cell)));
  const table = html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
  return html("div", { class: "plain" }, table, termsLine(headers.join(" ")));
}

export function tableCard(table, number, address) {
  const opened = address.whole?.split(",") ?? [];
  const isCut = table.rows.length > MOST_ROWS_WHOLE && !opened.includes(String(number));
  const rows = isCut ? table.rows.slice(0, ROWS_AT_FIRST) : table.rows;
  const cut = `The first ${rows.length} of ${whole(table.rows.length)} rows. `;
  const showAll = button(`whole-${number}`, "Show all", () => amend({ whole: [...opened, number].join() }));
  return html(
    "section",
    { class: classes("card", table.headers.length > MOST_COLUMNS_IN_HALF && "broad") },
    html("h2", {}, table.title),
    table.caption && html("p", { class: "caption aside" }, explained(table.caption)),
    plainTable({ ...table, rows }),
    isCut && html("p", { class: "more aside" }, cut, showAll),
  );
}

export function stackWideTables() {
  const boxes = [...document.querySelectorAll(".plain")];
  for (const box of boxes) box.classList.remove("stacked");
  for (const box of boxes.filter((each) => each.scrollWidth > each.clientWidth)) box.classList.add("stacked");
}
