// Charts over time. Each says in words what is under the pointer, or where the arrow keys lead.
import { el, fill } from "../../report/web/dom.js";
import { go } from "./address.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour a class
 * @property {Maybe<number>[]} values one for each step
 */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {{text: string, address: string}[]} steps
 * @property {Series[]} series
 * @property {(value: Maybe<number>) => string} format
 */

/**
 * The least round number that is no less, and whose half is round too.
 * @param {number} value
 */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {string} colour
 * @param {number} share of the height
 */
function column(colour, share) {
  const piece = el("i", colour);
  piece.style.height = `${share * 100}%`;
  return piece;
}

/**
 * @param {Chart} chart
 * @param {HTMLElement} plot its children are the steps
 * @param {HTMLElement} readout
 */
function followPointer({ steps, series, format }, plot, readout) {
  let at = -1;
  const show = (/** @type {number} */ step) => {
    plot.children[at]?.classList.remove("at");
    plot.children[(at = step)]?.classList.add("at");
    const keys = series.map(({ name, colour, values }) =>
      el("span", `key ${colour}`, name, at >= 0 && el("b", "", format(values[at]))),
    );
    fill(readout, at >= 0 && el("b", "", steps[at].text), ...keys);
  };
  steps.forEach(({ address }, step) => {
    plot.children[step].addEventListener("pointerenter", () => show(step));
    plot.children[step].addEventListener("click", () => go(address));
  });
  const last = steps.length - 1;
  plot.addEventListener("pointerleave", () => show(-1));
  plot.addEventListener("focus", () => show(at < 0 ? last : at));
  plot.addEventListener("blur", () => show(-1));
  plot.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (event.key === "Enter" && at >= 0) go(steps[at].address);
    if (next === undefined) return;
    event.preventDefault();
    show(Math.min(Math.max(next, 0), last));
  });
  show(-1);
}

/**
 * @param {Chart} chart
 * @param {number} top the value at the upper edge
 * @param {HTMLElement[]} marks one for each step
 * @param {SVGElement} [lines]
 */
function chartCard(chart, top, marks, lines) {
  const { title, steps, format } = chart;
  const label = `${title}. Use the arrow keys, and Enter for the incidents.`;
  const plot = el("div", { class: "steps", tabindex: "0", role: "group", "aria-label": label });
  plot.append(...marks);
  const readout = el("p", { class: "readout", "aria-live": "polite" });
  followPointer(chart, plot, readout);
  const levels = [top, top / 2].map((value) => el("span", "", format(value).replace(/\.0+\b/, "")));
  const ends = [steps[0], steps[steps.length - 1]].map(({ text }) => el("span", "", text));
  const area = el("div", "area", el("div", "levels", ...levels), el("div", "", plot, lines));
  return el("div", "card chart", el("h3", "", title), area, el("div", "axis", ...ends), readout);
}

/**
 * Counts, stacked with the first series on top.
 * @param {Chart} chart
 */
export function barChart(chart) {
  const valuesAt = (/** @type {number} */ step) =>
    chart.series.map((each) => each.values[step] ?? 0);
  const sums = chart.steps.map((_, step) => valuesAt(step).reduce((sum, value) => sum + value, 0));
  const top = 2 * Math.ceil(roundedUp(Math.max(...sums)) / 2);
  const stacks = chart.steps.map((_, step) => {
    const pieces = valuesAt(step).map(
      (value, index) => value > 0 && column(chart.series[index].colour, value / top),
    );
    return el("div", "stack", ...pieces);
  });
  return chartCard(chart, top, stacks);
}

/**
 * @param {string} className
 * @param {string[]} moves
 */
function svgPath(className, moves) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("class", className);
  path.setAttribute("d", moves.join(""));
  return path;
}

/**
 * A line breaks where nothing was measured, and a value that stands alone is a dot.
 * @param {Series} series
 * @param {number} top
 */
function lineAndDots({ colour, values }, top) {
  const has = (/** @type {number} */ step) => typeof values[step] === "number";
  const point = (/** @type {number} */ step) => `${step + 0.5},${1 - Number(values[step]) / top}`;
  const steps = [...values.keys()].filter(has);
  const line = steps.map((step) => (has(step - 1) ? "L" : "M") + point(step));
  const alone = steps.filter((step) => !has(step - 1) && !has(step + 1));
  const dots = alone.map((step) => `M${point(step)}h0`);
  return [svgPath(colour, line), svgPath(`${colour} dot`, dots)];
}

/** @param {Chart} chart */
export function lineChart(chart) {
  const top = roundedUp(Math.max(0, ...chart.series.flatMap(({ values }) => values.map(Number))));
  const lines = document.createElementNS(SVG, "svg");
  lines.setAttribute("viewBox", `0 0 ${chart.steps.length} 1`);
  lines.setAttribute("preserveAspectRatio", "none");
  lines.append(...chart.series.flatMap((series) => lineAndDots(series, top)));
  return chartCard(
    chart,
    top,
    chart.steps.map(() => el("div", "")),
    lines,
  );
}

/** @param {number[]} counts */
export function sparkline(counts) {
  const most = Math.max(...counts, 1);
  const bars = counts.map((each) => column(each ? "" : "none", each / most));
  return el("span", { class: "spark", role: "img", "aria-label": counts.join(", ") }, ...bars);
}
