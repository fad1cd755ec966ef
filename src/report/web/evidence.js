// The app's frames and requests, graded by its phase dictionary.
import { el, section, statusList, tiles } from "./dom.js";
import { NO_VALUE, count } from "./format.js";
import { table, textColumn, timeColumn } from "./table.js";

/** @param {IncompleteUnit} unit */
function identityText({ identity }) {
  return Object.entries(identity)
    .map(([name, value]) => `${name}=${value ?? ""}`)
    .join(" ");
}

/**
 * @param {Analysis} report
 * @param {Record<string, number>} grades
 */
function incompleteTable({ evidence, start_ts }, grades) {
  /** @type {import("./table.js").Column<IncompleteUnit>[]} */
  const columns = [
    timeColumn("At", (unit) => unit.ts - start_ts),
    textColumn("Identity", identityText),
    textColumn("Grade", (unit) => unit.evidence_grade),
    textColumn("Reason", (unit) => unit.reason),
  ];
  const total = Object.values(grades).reduce((sum, each) => sum + each) - grades.complete;
  return table("Not complete", evidence.incomplete, columns, total);
}

/** @param {Evidence} evidence */
function metricTable({ metrics }) {
  /** @type {import("./table.js").Column<[string, Maybe<number>]>[]} */
  const columns = [
    textColumn("Metric", ([name]) => name),
    {
      title: "Value",
      type: "number",
      value: ([, value]) => value,
      show: ([, value]) => value?.toLocaleString("en") ?? NO_VALUE,
    },
  ];
  return table("Metrics", Object.entries(metrics), columns);
}

/** @param {Analysis} report */
export function evidenceSection(report) {
  const { evidence } = report;
  const { grades, track_event_trust_level: trust } = evidence;
  if (!grades) return null;
  /** @type {[string, string, string?][]} */
  const figures = Object.entries(grades).map(([grade, total]) => [grade, count(total)]);
  figures.unshift(["Trust in the app's events", trust, trust === "strong" ? "good" : "bad"]);
  const warnings = evidence.warnings.map(({ text }) => ["Warning", "warn", text]);
  return section(
    "Evidence",
    "Evidence",
    tiles(figures),
    incompleteTable(report, grades),
    metricTable(evidence),
    warnings.length > 0 && el("div", "card", statusList(warnings)),
  );
}
