// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | null | undefined | false} Child */

// eslint-disable-next-line no-control-regex
const CONTROLS = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/**
 * Spells out what would be invisible or would reorder the text around it, as the text report does.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(CONTROLS, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex.padStart(4, "0")}` : `\\x${hex.padStart(2, "0")}`;
  });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children) {
    if (child) parent.append(typeof child === "string" ? printable(child) : child);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes all of them, or just the class
 * @param {Child[]} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [key, value] of Object.entries(all)) {
    if (value) element.setAttribute(key, printable(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Places an element along its parent's width.
 * @param {HTMLElement} element
 * @param {number} left from 0 to 1
 * @param {number} [width]
 */
export function placed(element, left, width) {
  element.style.left = `${left * 100}%`;
  if (width !== undefined) element.style.width = `${width * 100}%`;
  return element;
}

/**
 * @param {number} share from 0 to 1
 * @param {string} [colour] a class
 */
export function meter(share, colour = "") {
  return el("span", `meter ${colour}`, placed(el("span", ""), 0, Math.min(share, 1)));
}

/**
 * @param {string} className
 * @param {() => void} act
 * @param {Child[]} children
 */
export function button(className, act, ...children) {
  const element = el("button", { type: "button", class: className }, ...children);
  element.addEventListener("click", act);
  return element;
}

/**
 * Buttons of which one is pressed, at first the first.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => void} choose
 */
export function choice(label, options, choose) {
  const press = (/** @type {number} */ pressed) =>
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", `${index === pressed}`));
  const pick = (/** @type {number} */ index) => {
    press(index);
    choose(index);
  };
  const buttons = options.map((option, index) => button("", () => pick(index), option));
  press(0);
  return el("div", { class: "choice", role: "group", "aria-label": label }, ...buttons);
}

/**
 * A part of the page, which the navigation lists by its short name.
 * @param {string} name
 * @param {string} title
 * @param {Child[]} children
 */
export function section(name, title, ...children) {
  const id = name.toLowerCase().replaceAll(" ", "-");
  return el("section", { id, "data-name": name }, el("h2", "", title), ...children);
}

/**
 * The figures beside the verdict.
 * @param {([label: string, value: Child, tone?: string] | false | null)[]} figures
 */
export function tiles(figures) {
  const shown = figures.map(
    (each) => each && el("div", each[2] ?? "", el("dt", "", each[0]), el("dd", "", each[1])),
  );
  return el("dl", "tiles", ...shown);
}

/**
 * What a page begins with.
 * @param {Child[]} lines
 * @param {Child} [figures]
 */
export function pageHeader(lines, figures) {
  return el("header", "verdict", el("div", "", ...lines), figures);
}

/** @param {string[][]} lines each a label, its tone and a sentence */
export function statusList(lines) {
  const items = lines.map(([label, tone, text]) =>
    el("li", "", el("b", `badge ${tone}`, label), el("span", "", text)),
  );
  return el("ul", "health", ...items);
}
