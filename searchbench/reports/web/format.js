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

export function baseName(path) {
  const parts = path.split("/");
  return parts.slice(/^(__init__|index|mod|main)\./.test(parts.at(-1)) ? -2 : -1).join("/");
}

export function withoutFolders(words) {
  return words.replace(/(?:[\w.-]*\/)+[\w-]+\.\w+/g, baseName);
}

export function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
