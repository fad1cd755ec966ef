// The findings of a comparison, each with its call path and its runs.
import { button, el } from "./dom.js";
import { capitalised, count, percent, signed, sliceLink, time, withoutPackage } from "./format.js";
import { runPlot } from "./run_plot.js";

const FIRST_CHANGES = 5;
const CALLERS_SHOWN = 5;

/** @type {Record<string, string>} */
const MEASURES = {
  self: "self time",
  self_cpu: "self CPU time",
  wall: "wall time",
  cpu: "CPU time",
};

/** @type {Record<string, {colour: string, tone: string}>} */
const TRENDS = {
  slower: { colour: "red", tone: "bad" },
  maybe_slower: { colour: "yellow", tone: "warn" },
  faster: { colour: "blue", tone: "better" },
};

/** @param {Difference} difference */
export function lookOf({ trend, over_budget }) {
  return TRENDS[over_budget ? "slower" : trend] ?? { colour: "grey", tone: "" };
}

/** @param {Difference} difference */
export function growth({ is_new, is_vanished, base_ns, delta_ns }) {
  if (is_new || is_vanished) return is_new ? "new" : "gone";
  return base_ns ? signed(delta_ns / base_ns, percent) : "";
}

/** @param {Difference} difference */
export function interval({ low_ns, high_ns }) {
  return low_ns === null ? null : `${signed(low_ns)} to ${signed(high_ns)}`;
}

/** @param {string[]} callers outermost first */
function callPath(callers) {
  const shown = callers.length > CALLERS_SHOWN ? ["…", ...callers.slice(-CALLERS_SHOWN)] : callers;
  return el(
    "p",
    { class: "path", title: callers.join(" › ") },
    el("span", "", "Called from "),
    shown.map(withoutPackage).join(" › "),
  );
}

/** @param {Difference} difference */
function evidence(difference) {
  const { measure, base_ns, test_ns, changes } = difference;
  const facts = [`${capitalised(MEASURES[measure])} ${time(base_ns)} → ${time(test_ns)}`];
  if (interval(difference)) facts.push(`95% interval ${interval(difference)}`);
  const { calls } = changes;
  if (calls?.delta) facts.push(`calls ${count(calls.base)} → ${count(calls.test)}`);
  return el("p", "note", facts.join("; "));
}

/**
 * @param {Difference} difference
 * @param {Comparison} report
 */
function changeItem(difference, report) {
  const { kind, name, process, text, path, over_budget } = difference;
  const { colour, tone } = lookOf(difference);
  const files = (/** @type {Run[]} */ runs) =>
    runs.flatMap((run) => (run.left_out ? [] : run.path));
  const change = difference.changes[difference.measure];
  const heading = el(
    "h3",
    "",
    kind === "method" ? sliceLink(name) : kind === "startup" ? "Startup" : "The whole run",
    process !== report.process && process && el("i", "tag", process),
    over_budget && el("i", "tag", "over budget"),
    difference.trend === "unchanged" && !over_budget && el("i", "tag", "no change of its own"),
  );
  const delta = el("b", `toned ${tone}`, signed(difference.delta_ns));
  const cause = text && el("p", "", `${capitalised(text)}.`);
  return el(
    "li",
    colour,
    el("div", "cost", delta, el("span", "", growth(difference))),
    el("div", "", heading, cause, evidence(difference), path?.length ? callPath(path) : null),
    change &&
      runPlot(change, colour, { base: files(report.runs.base), test: files(report.runs.test) }),
  );
}

/**
 * @param {Difference[]} differences
 * @param {Comparison} report
 * @param {number} [total] how many there were before the list was cut
 */
export function changeList(differences, report, total = differences.length) {
  const items = (/** @type {Difference[]} */ some) => some.map((each) => changeItem(each, report));
  const list = el("ol", "findings changes", ...items(differences.slice(0, FIRST_CHANGES)));
  const rest = differences.slice(FIRST_CHANGES);
  const showRest = () => {
    list.append(...items(rest));
    more.remove();
    list.children[FIRST_CHANGES].querySelector("a")?.focus();
  };
  const more = button("more", showRest, `Show ${count(rest.length)} more`);
  const cut = `The first ${count(differences.length)} of ${count(total)}; JSON can list them all.`;
  const card = el("div", "card table", list, rest.length > 0 && more);
  return [card, total > differences.length && el("p", "note", cut)];
}
