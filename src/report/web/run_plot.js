// A dot for each run, with the two sides on one scale, so that a reader can judge the evidence.
import { el, placed } from "./dom.js";
import { counted, time } from "./format.js";

// Zooming in on runs that barely differ would make noise look like a change.
const LEAST_SPAN_SHARE = 0.1;
const MARGIN_SHARE = 0.04;
const MEAN = "The mean without outliers, and without any shift of the whole run";

/**
 * @param {Change} change
 * @param {string} colour the class of the test's dots
 * @param {BothSides<string[]>} files by run
 */
export function runPlot(change, colour, files) {
  const { samples } = change;
  if (!samples) return null;
  const all = [...samples.base, ...samples.test, change.base, change.test].sort((a, b) => a - b);
  const [least, most] = [all[0], all[all.length - 1]];
  const span = Math.max(most - least, most * LEAST_SPAN_SHARE, 1);
  const from = Math.max((least + most - span) / 2, 0);
  const position = (/** @type {number} */ ns) =>
    MARGIN_SHARE + ((1 - 2 * MARGIN_SHARE) * (ns - from)) / span;

  const row = (/** @type {"base" | "test"} */ side, /** @type {string} */ title) => {
    const runs = samples[side];
    const label = `${title}, ${counted(runs.length, "run")}: ${runs.map(time).join(", ")}`;
    const classes = `runs ${side === "base" ? "grey" : colour}`;
    const strip = el("div", { class: classes, role: "img", "aria-label": label });
    runs.forEach((ns, run) => {
      const dot = el("i", { class: "run", title: `${files[side][run]}: ${time(ns)}` });
      // Runs that took the same time must not hide each other.
      if (runs.length > 2) dot.style.top = `${25 + ((run * 0.618) % 1) * 50}%`;
      strip.append(placed(dot, position(ns)));
    });
    const mean = el("i", { class: "centre", title: MEAN });
    strip.append(placed(mean, position(change[side])));
    return [el("span", "", title), strip, el("b", "number", time(change[side]))];
  };
  const axis = el(
    "div",
    "axis",
    el("span", "", time(from)),
    el("span", "", "a dot is a run"),
    el("span", "", time(from + span)),
  );
  return el("div", "plot", ...row("base", "Base"), ...row("test", "Test"), axis);
}
