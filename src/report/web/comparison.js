// The report on two sets of runs.
import { changeList, growth, interval, lookOf } from "./changes.js";
import { el, pageHeader, section, statusList, tiles } from "./dom.js";
import { flameSection } from "./flame_section.js";
import { differenceView, timeView } from "./flame_views.js";
import {
  NO_VALUE,
  capitalised,
  count,
  counted,
  percent,
  signed,
  time,
  withUnits,
} from "./format.js";
import { countColumn, sliceColumn, table, textColumn, timeColumn } from "./table.js";

export const VERDICTS = {
  regression: ["Regression", "bad"],
  no_regression: ["No regression", "good"],
  no_evidence: ["No evidence", "warn"],
};

/**
 * The headline without the verdict that it begins with, or null if it says no more.
 * @param {Comparison} report
 */
export function reasonForVerdict({ verdict, headline }) {
  const [title] = VERDICTS[verdict];
  if (headline === `${title}.`) return null;
  const reason = headline.startsWith(`${title}: `) ? headline.slice(title.length + 2) : headline;
  return withUnits(reason).replace(/^(the|only|no|there|a) /, capitalised);
}

/**
 * A label, its tone and a sentence for each.
 * @param {WorseCauses} causes
 */
function worseCauseLines({ new_causes, slower_causes }) {
  const fresh = new_causes.map(({ cause, count: incidents }) => [
    "New",
    "bad",
    `${cause.title} is new, and in ${counted(incidents, "incident")}.`,
  ]);
  const slower = slower_causes.map(({ cause, base_ns, test_ns }) => [
    "Slower",
    "bad",
    `${cause.title} lasts longer: typically ${time(test_ns)}, up from ${time(base_ns)}.`,
  ]);
  return [...fresh, ...slower];
}

/**
 * @param {Comparison} report
 * @param {string} [worseCause] a sentence, which overrules the verdict on the methods
 */
function comparisonHeader(report, worseCause) {
  const { verdict, process, start_type, startup, used, totals, by_thresholds } = report;
  const [title, tone] = VERDICTS[worseCause ? "regression" : verdict];
  const reason = worseCause ?? reasonForVerdict(report);
  const scope = el("span", "", start_type ? `${start_type} starts, ` : null, "test against base");
  return pageHeader(
    [
      el("p", "eyebrow", process && el("b", "", process), scope),
      el("h1", tone, title),
      reason && el("p", "headline", reason),
    ],
    tiles([
      startup && ["Startup", signed(startup.delta_ns), lookOf(startup).tone],
      totals.methods > 0 && ["Methods", count(totals.methods)],
      ["Runs", `${count(used.base)} vs ${count(used.test)}`, by_thresholds ? "warn" : ""],
    ]),
  );
}

/**
 * @param {Comparison} report
 * @param {"regressions" | "suspects" | "improvements"} key
 * @param {string} name
 * @param {string} title
 */
function changeSection(report, key, name, title) {
  const list = report[key];
  return list.length ? section(name, title, ...changeList(list, report, report.totals[key])) : null;
}

/** @param {Comparison} report */
function overallSection(report) {
  const isListed = (/** @type {Difference} */ { kind }) =>
    [...report.regressions, ...report.suspects, ...report.improvements].some(
      (each) => each.kind === kind,
    );
  const wholes = [report.startup, report.shift].flatMap((each) =>
    !each || isListed(each) ? [] : each,
  );
  return wholes.length ? section("Overall", "Overall", ...changeList(wholes, report)) : null;
}

/** @param {Comparison} report */
function budgetSection({ budgets }) {
  const lines = budgets.map(({ exceeded, subject, text }) => {
    if (exceeded) return ["Over", "bad", text];
    return subject === null ? ["Not checked", "warn", text] : ["Within", "good", text];
  });
  return lines.length ? section("Budgets", "Budgets", el("div", "card", statusList(lines))) : null;
}

/**
 * Begins at the worst regression, or else at the main thread.
 * @param {Comparison} report
 * @param {import("./tree.js").CallTree} tree
 */
function comparisonFlame({ regressions, improvements }, tree) {
  const [base, test] = tree.data.sides;
  if (!test) return null;
  const confirmed = new Set(
    [...regressions, ...improvements].map(({ name }) => tree.labelFor(name)),
  );
  const added = (/** @type {number} */ node) => test.wall_ns[node] - base.wall_ns[node];
  const culprit = tree.named(regressions[0] && tree.labelFor(regressions[0].name));
  const [worst] = tree.outermost(culprit, 0).sort((a, b) => added(b) - added(a));
  const main = tree.threads().find((node) => tree.data.is_main[node]) ?? 0;
  /** @type {import("./flame_section.js").FlameMode[]} */
  const modes = [
    { title: "Difference", view: (metric) => differenceView(tree, metric, confirmed) },
    { title: "Base", view: (metric) => timeView(tree, base, metric) },
    { title: "Test", view: (metric) => timeView(tree, test, metric) },
  ];
  const flame = flameSection("Flame graph of a typical run", tree, modes, worst ?? main);
  const method = "These are medians of the first runs, so they can differ from the findings.";
  flame?.append(el("p", "note", method));
  return flame;
}

/**
 * @param {string} title
 * @param {Measure} measure
 * @returns {import("./table.js").Column<Difference>}
 */
function deltaColumn(title, measure) {
  const delta = (/** @type {Difference} */ row) => row.changes[measure]?.delta ?? null;
  const show = (/** @type {Difference} */ row) => {
    const tone = measure === row.measure ? lookOf(row).tone : "";
    return el("span", `toned ${tone}`, signed(delta(row), measure === "calls" ? count : time));
  };
  return timeColumn(title, delta, { show });
}

/** @param {Comparison} report */
function changedMethodSection({ methods, new_methods, vanished_methods, totals }) {
  if (!methods.length) return null;
  const remark = (/** @type {Difference} */ row) => row.trend === "moved" && "moved time";
  const spansProcesses = methods.some((row) => row.process !== methods[0].process);
  /** @type {import("./table.js").Column<Difference>[]} */
  const columns = [
    sliceColumn("Method", (row) => row.name, remark),
    deltaColumn("Δ self", "self"),
    timeColumn("Δ %", (row) => (row.base_ns ? row.delta_ns / row.base_ns : null), { show: growth }),
    timeColumn("Base self", (row) => (row.is_new ? null : (row.changes.self?.base ?? null))),
    timeColumn("Test self", (row) => (row.is_vanished ? null : (row.changes.self?.test ?? null))),
    timeColumn("95% interval", (row) => row.low_ns, { show: (row) => interval(row) ?? NO_VALUE }),
    deltaColumn("Δ wall", "wall"),
    deltaColumn("Δ self CPU", "self_cpu"),
    deltaColumn("Δ calls", "calls"),
    textColumn("Process", (row) => (spansProcesses ? row.process : null)),
  ];
  return section(
    "Methods",
    "Methods",
    table("By change in self time", methods, columns, totals.methods),
    table("New", new_methods, columns, totals.new_methods),
    table("Vanished", vanished_methods, columns, totals.vanished_methods),
  );
}

/** @param {import("./tree.js").CallTree} tree */
function changedContentionSection(tree) {
  const [base, test] = tree.data.sides;
  if (!test) return null;
  const isWait = tree.data.name.map((_, node) =>
    /^(monitor|Lock) contention/.test(tree.label(node)),
  );
  const added = (/** @type {number} */ node) => test.wall_ns[node] - base.wall_ns[node];
  const waits = tree.outermost(isWait, 0).filter((node) => base.wall_ns[node] + test.wall_ns[node]);
  waits.sort((a, b) => added(b) - added(a));
  /** @type {import("./table.js").Column<number>[]} */
  const columns = [
    sliceColumn("Waited in", (node) => tree.label(tree.data.parent[node])),
    timeColumn("Base", (node) => base.wall_ns[node]),
    timeColumn("Test", (node) => test.wall_ns[node]),
    timeColumn("Δ", added, { show: (node) => signed(added(node)) }),
    textColumn("Thread", (node) => tree.label(tree.threadOf(node))),
    textColumn("Lock", (node) => tree.label(node), { type: "name" }),
  ];
  const list = table("Waits for locks in a typical run", waits, columns);
  return list && section("Contention", "Contention", list);
}

/** @param {Comparison} report */
function runSection({ runs, notes }) {
  const rows = [
    ...runs.base.map((run, turn) => ({ side: "base", turn, ...run })),
    ...runs.test.map((run, turn) => ({ side: "test", turn, ...run })),
  ];
  /** @typedef {(typeof rows)[number]} Row */
  const state = (/** @type {Row} */ run) =>
    run.left_out ? "Left out" : run.text ? "Lost data" : "Whole";
  const tone = (/** @type {Row} */ run) => (run.left_out ? "bad" : run.text ? "warn" : "good");
  const pace = (/** @type {Row} */ run) =>
    run.left_out || !run.slowness ? null : run.slowness - 1;
  /** @type {import("./table.js").Column<Row>[]} */
  const columns = [
    textColumn("Trace", (run) => run.path, { type: "name" }),
    textColumn("Side", (run) => run.side),
    textColumn("Health", state, { show: (run) => el("b", `badge ${tone(run)}`, state(run)) }),
    textColumn("Start", (run) => run.start_type),
    {
      ...countColumn("Typical method, against base", pace),
      show: (run) => signed(pace(run), percent),
    },
    textColumn("Why", (run) => run.text, { type: "name" }),
  ];
  rows.sort((a, b) => Number(!a.text) - Number(!b.text) || a.turn - b.turn);
  const remarks =
    notes.length > 0 && el("div", "card", statusList(notes.map((note) => ["Note", "", note])));
  return section("Health", "Trace health", remarks, table("Runs", rows, columns));
}

/**
 * @param {Comparison} report
 * @param {import("./tree.js").CallTree} tree
 * @param {WorseCauses} [causes]
 */
export function comparisonPage(report, tree, causes) {
  const lines = causes ? worseCauseLines(causes) : [];
  return [
    comparisonHeader(report, lines[0]?.[2]),
    lines.length
      ? section("Causes", "Causes of incidents", el("div", "card", statusList(lines)))
      : null,
    changeSection(report, "regressions", "Regressions", "Regressions"),
    budgetSection(report),
    overallSection(report),
    comparisonFlame(report, tree),
    changeSection(report, "suspects", "Suspects", "Perhaps slower; more runs would tell"),
    changeSection(report, "improvements", "Improvements", "Improvements"),
    changedMethodSection(report),
    changedContentionSection(tree),
    runSection(report),
  ];
}
