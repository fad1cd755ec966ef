// Figures and names as people read them.
import { el } from "./dom.js";

export const NO_VALUE = "–";

/** @param {number | null} ns */
export function time(ns) {
  if (ns === null) return NO_VALUE;
  const size = Math.abs(ns);
  if (size < 999.5) return `${Math.round(ns)}\xa0ns`;
  if (size < 999950) return `${(ns / 1e3).toFixed(1)}\xa0µs`;
  if (size < 999950000) return `${(ns / 1e6).toFixed(1)}\xa0ms`;
  return `${(ns / 1e9).toFixed(2)}\xa0s`;
}

/** @param {number | null} value */
export function count(value) {
  return value === null ? NO_VALUE : value.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(share * 100).toFixed(share && Math.abs(share) < 0.0995 ? 1 : 0)}%`;
}

/**
 * @param {number | null} value
 * @param {(value: number) => string} [format]
 */
export function signed(value, format = time) {
  if (value === null) return NO_VALUE;
  const size = format(Math.abs(value));
  return size.startsWith("<") ? size : (value > 0 ? "+" : value < 0 ? "−" : "") + size;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * The end of a Java method's name says more than its package does.
 * @param {string} name
 */
export function withoutPackage(name) {
  return name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, "");
}

/** @type {(name: string) => boolean} */
let isInFlameGraph = () => false;

/** @param {(name: string) => boolean} holds */
export function linkSlicesIf(holds) {
  isInFlameGraph = holds;
}

/**
 * A slice's name, which leads to it if it is in the flame graph.
 * @param {string | null} name
 */
export function sliceLink(name) {
  const label = name || "(unnamed)";
  const words = label.split(/(?<=[./])(?=\w)/).flatMap((word) => [word, el("wbr", "")]);
  if (!isInFlameGraph(label)) return el("span", "slice", ...words);
  const link = el("a", { class: "slice", href: "#flame-graph" }, ...words);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.dispatchEvent(new CustomEvent("find-slice", { detail: label }));
  });
  return link;
}

/**
 * Writes the times in a sentence as the rest of the page does.
 * @param {string} text
 */
export function withUnits(text) {
  return text.replace(/(?<=\d) (ns|us|ms|s)\b/g, (_, unit) => `\xa0${unit.replace("u", "µ")}`);
}

/**
 * A sentence of the report, with a link for each name that it quotes.
 * @param {string} text
 */
export function sentence(text) {
  const pieces = text.split(/(?<=^|[ (])'(.+?)'(?=$|[ .,;:)])/);
  const drawn = pieces.map((piece, index) => (index % 2 ? sliceLink(piece) : withUnits(piece)));
  return el("span", "", ...drawn);
}
