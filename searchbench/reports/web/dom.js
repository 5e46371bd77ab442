// Every string becomes a text node or an attribute's value here, so none is ever read as markup.

const INVISIBLE = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

export function printable(text) {
  const spelt = (letter) => {
    const code = letter.codePointAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  };
  return text.replaceAll("\r\n", "\n").replace(INVISIBLE, spelt);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value || value === 0 || value === "") element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child instanceof Node ? child : printable(String(child)));
  }
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function list(style, items) {
  return html("ul", { class: style }, items);
}

export function classes(...names) {
  return names.filter(Boolean).join(" ");
}
