// The data that page/replays.py packed. The replays, a line each, end the file, and only a replay waits for them.

const REPLAY_LINES = new Promise((resolve) => {
  const read = () => resolve(document.getElementById("replays").textContent.split("\n"));
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", read);
  else read();
});

function unpacked(line) {
  const letters = atob(line);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export const report = await unpacked(document.getElementById("data").textContent);
const REPLAY_POSITIONS = new Map(report.replayed.map((id, position) => [id, position]));
let lastReplay = {};

export function systemNamed(name) {
  return report.systems.find((system) => system.name === name);
}

export function hasReplay(id) {
  return REPLAY_POSITIONS.has(id);
}

/** Null for a task whose replay was left out. */
export function loadReplay(id) {
  if (!hasReplay(id)) return null;
  if (lastReplay.id !== id)
    lastReplay = { id, replay: REPLAY_LINES.then((lines) => unpacked(lines[REPLAY_POSITIONS.get(id)])) };
  return lastReplay.replay;
}
