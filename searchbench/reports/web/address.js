// All that the page shows follows from its address, so every view, task and step has a link.

import { report, systemNamed } from "./data.js";

export function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function link(address) {
  return `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;
}

/** Changes the view with no new entry in the history, so that Back leaves it in one press. */
export function amend(changes) {
  const next = link({ ...readAddress(), ...changes });
  try {
    history.replaceState(null, "", next);
    dispatchEvent(new Event("hashchange"));
  } catch {
    // A sandboxed frame has no history of its own.
    location.replace(next);
  }
}

/** The one or two systems that stand side by side. */
export function shownPair(address) {
  const pair = report.pair.map(
    (name, side) => systemNamed(address[side ? "right" : "left"]) ?? systemNamed(name),
  );
  const named = systemNamed(address.system);
  return named && !pair.includes(named) ? [pair[0], named] : pair;
}
