// The data that page/replays.py wrote: a line for the report, then one for each replay, unpacked on demand.

const LINES = document.getElementById("data").textContent.split("\n");

function unpacked(line) {
  const letters = atob(line);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export const report = await unpacked(LINES[0]);
const REPLAY_LINES = new Map(report.replayed.map((id, position) => [id, LINES[position + 1]]));
let lastReplay = {};

export function systemNamed(name) {
  return report.systems.find((system) => system.name === name);
}

export function hasReplay(id) {
  return REPLAY_LINES.has(id);
}

/** Null for a task whose replay was left out. */
export function loadReplay(id) {
  if (lastReplay.id !== id)
    lastReplay = { id, replay: hasReplay(id) ? unpacked(REPLAY_LINES.get(id)) : null };
  return lastReplay.replay;
}
