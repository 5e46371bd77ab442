// Exactly what a run saw at one step and why it chose that, or what it answered.

import { classes, html, list } from "./dom.js";
import { counted, shellWord, UNKNOWN, whole } from "./format.js";
import { distanceWords, fileAt, spentAt } from "./playhead.js";
import { cutText } from "./widgets.js";

function part(heading, ...children) {
  return [html("h4", {}, heading), children];
}

/** A row is a file's number, what follows its path, and a remark. */
function fileList(replay, rows) {
  const items = rows.map(([number, suffix, remark]) => {
    const file = fileAt(replay, number);
    return html(
      "li",
      {},
      html("span", { class: "path" }, file.path, suffix && html("span", { class: "faint" }, suffix)),
      html("span", { class: "faint" }, remark),
      html("span", { class: classes("hop", file.hop === 0 && "gold") }, distanceWords(file)),
    );
  });
  return list("files", items);
}

function callParts(call, wholeCommand) {
  const isCut = [call.input, call.output].some((text) => typeof text !== "string");
  return [
    call.tool && html("pre", { class: "call" }, html("b", {}, call.tool), " ", cutText(call.input)),
    call.reason && part("Why", html("p", { class: "reason" }, cutText(call.reason))),
    call.tool &&
      part("What it saw", html("pre", { class: "output", tabindex: 0 }, cutText(call.output) || "(nothing)")),
    isCut && html("p", { class: "aside" }, "In full: ", html("code", {}, wholeCommand)),
  ];
}

function stepParts(replay, id, run, position) {
  const step = run.steps[position];
  const tokens = step.spent - (position ? spentAt(run, position - 1) : 0);
  const words = [id, "--system", run.system, "--repeat", run.repeat, "--step", step.number];
  const command = `searchbench replay BUNDLE ${words.map(String).map(shellWord).join(" ")}`;
  const seen = step.seen.map(([file, level, edited]) => [file, "", edited ? "edited" : level]);
  const leads = step.frontier.map(([file, score, depth, definition]) => [
    file,
    definition && `:${definition}`,
    `${depth ? `depth ${depth}` : "anchor"} · ${score?.toFixed(2) ?? UNKNOWN}`,
  ]);
  const some = step.seenInAll > seen.length ? `, ${seen.length} of ${whole(step.seenInAll)}` : "";
  return [
    html(
      "h3",
      {},
      `Step ${step.number}`,
      html("span", { class: "faint" }, `${counted(tokens, "token")}, ${whole(step.spent)} so far`),
    ),
    run.calls.filter((call) => call.step === step.number).map((call) => callParts(call, command)),
    seen.length > 0 && part(`Files${some}`, fileList(replay, seen)),
    leads.length > 0 && part("The frontier that it chose from", fileList(replay, leads)),
  ];
}

function answerParts(replay, run) {
  const ranked = run.answer.map((file, rank) => [file, "", rank < run.committed ? "committed" : ""]);
  const some = run.ranked > ranked.length ? `, the first ${ranked.length} of ${whole(run.ranked)}` : "";
  const edges = run.route.map(([source, line, kind, target]) =>
    html(
      "li",
      { class: "path" },
      `${fileAt(replay, source).path}:${line} `,
      html("b", {}, kind),
      ` ${fileAt(replay, target).path}`,
    ),
  );
  return [
    html("h3", {}, run.completed ? "Answer" : "No answer"),
    run.stopped && part("Why it stopped", html("p", { class: "reason" }, run.stopped)),
    edges.length > 0 && part("From the answer to gold", list("files", edges)),
    ranked.length > 0 && part(`Ranked files${some}`, fileList(replay, ranked)),
  ];
}

export function stepDetail(replay, id, { run, position }) {
  const parts = position < run.steps.length ? stepParts(replay, id, run, position) : answerParts(replay, run);
  return html("div", { class: "step-detail" }, parts);
}
