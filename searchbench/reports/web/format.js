// Figures and paths in few words.

export const UNKNOWN = "–";
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function whole(value) {
  return value == null ? UNKNOWN : WHOLE.format(value);
}

export function compact(value) {
  return COMPACT.format(value).replace("K", "k");
}

export function counted(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

export function dollars(cost) {
  return `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}

/** The shortest end of a path that tells it from every one of `others`. */
export function shortPath(path, others) {
  const parts = path.split("/");
  const end = (length) => parts.slice(-length).join("/");
  const namesakes = others.filter((other) => `/${other}`.endsWith(`/${end(1)}`));
  // A command may give a file by a longer path, or a shorter one.
  const own = namesakes.includes(path) ? path : namesakes.find((other) => path.endsWith(`/${other}`));
  const isShared = (length) =>
    namesakes.some((other) => other !== own && `/${other}`.endsWith(`/${end(length)}`));
  let length = /^(__init__|index|mod|main)\./.test(end(1)) ? 2 : 1;
  while (length < parts.length && isShared(length)) length++;
  return end(length);
}

export function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
