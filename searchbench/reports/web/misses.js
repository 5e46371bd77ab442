// Where each system got lost: its misses and failures by kind, and the decoys of each repository.

import { link, shownPair } from "./address.js";
import { html, list, svg } from "./dom.js";
import { counted, whole } from "./format.js";
import { card, omissions, pairPickers, picker, plainTable, systemName } from "./widgets.js";

const REPOS_AT_ONCE = 20;

function kindRow(kind, system, address) {
  const { left, right } = address;
  const href = link({ view: "tasks", outcome: kind.outcome, of: system.name, left, right });
  const share = svg("rect", { width: `${(100 * kind.runs) / system.runs}%`, height: "100%" });
  return html(
    "li",
    {},
    html("a", { href }, kind.outcome),
    svg("svg", { class: `share ${system.colour}`, "aria-hidden": "true" }, share),
    html("span", { class: "number" }, whole(kind.runs)),
    kind.errors.map(([error, runs]) => html("p", { class: "error" }, `${runs} × ${error}`)),
  );
}

function kindsCard(system, address) {
  const lost = system.kinds.reduce((sum, kind) => sum + kind.runs, 0);
  const tally = html("p", { class: "aside" }, `${counted(lost, "miss")} in ${counted(system.runs, "run")}`);
  const rows = system.kinds.map((kind) => kindRow(kind, system, address));
  return card(systemName(system), tally, list("kinds", rows));
}

function decoysCard(system, repo) {
  const rows = (system.decoys[repo] ?? []).map((decoy) => [
    html("span", { class: "path" }, decoy.path),
    whole(decoy.answers),
    whole(decoy.runs),
    whole(decoy.tokens || null),
  ]);
  const table = plainTable({ headers: ["file", "named first", "runs", "tokens"], rows, align: "lrrr" });
  return card(systemName(system), rows.length ? table : html("p", { class: "aside" }, "No decoys."));
}

export function missesView(address) {
  const pair = shownPair(address);
  const withDecoys = (system) => Object.keys(system.decoys).filter((repo) => system.decoys[repo].length);
  const repos = [...new Set(pair.flatMap(withDecoys))].sort();
  const choices = [
    ["", `the first ${REPOS_AT_ONCE} of ${whole(repos.length)}`],
    ...repos.map((repo) => [repo, repo]),
  ];
  const isChosen = repos.length > REPOS_AT_ONCE && repos.includes(address.repo);
  const shown = isChosen ? [address.repo] : repos.slice(0, REPOS_AT_ONCE);
  const columns = (draw) => html("div", { class: "columns" }, pair.map(draw));
  return [
    html("div", { class: "toolbar" }, pairPickers(pair)),
    html("h1", { class: "section" }, "Misses and failures by kind"),
    columns((system) => kindsCard(system, address)),
    repos.length > 0 && [
      html("h1", { class: "section" }, "Decoys"),
      html("p", { class: "aside" }, "Files that the fix did not change, and that drew answers or tokens."),
      repos.length > REPOS_AT_ONCE &&
        html("div", { class: "toolbar" }, picker("Repository", "repo", choices, address.repo ?? "")),
      shown.map((repo) => [
        html("h2", { class: "repo" }, repo),
        columns((system) => decoysCard(system, repo)),
      ]),
    ],
    omissions(),
  ];
}
