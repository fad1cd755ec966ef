// What the device said of an incident, and what the server made of it.
import { partRow, partsOf } from "../../report/web/breakdown.js";
import { el } from "../../report/web/dom.js";
import { NO_VALUE, count, signed, sliceLink, time } from "../../report/web/format.js";
import { table, textColumn } from "../../report/web/table.js";
import { LABELS, LABEL_NAMES, freshViewAt, linkTo } from "./address.js";
import { packageAddress } from "./api.js";
import { amount, fileSize, inWords } from "./words.js";

/** @typedef {[name: string, value: import("../../report/web/dom.js").Child]} Fact */

const CONTEXT_FIELDS = ["action", "trigger_reason", "thermal_state", "refresh_rate_hz"];

/**
 * Leaves out the facts that are not known, and itself if all are.
 * @param {string} title
 * @param {Fact[]} facts
 */
function factCard(title, facts) {
  const rows = facts.flatMap(([name, value]) =>
    value ? [el("dt", "", name), el("dd", "", value)] : [],
  );
  return rows.length ? el("div", "card", el("h3", "", title), el("dl", "facts", ...rows)) : null;
}

/**
 * @param {Incident} incident
 * @param {Detail} detail
 */
export function contextCard(incident, { metadata }) {
  const others = (/** @type {string} */ key, /** @type {Label} */ value) =>
    value && linkTo(freshViewAt("incidents", { [key]: value }), value);
  /** @type {Fact[]} */
  const labels = LABEL_NAMES.map((name) => [LABELS[name], others(name, incident[name])]);
  /** @type {Fact[]} */
  const said = CONTEXT_FIELDS.map((key) => [inWords(key), `${metadata[key] ?? ""}`]);
  return factCard("Context", [
    ...labels,
    ...said,
    ["Device id", others("device_id", incident.device_id)],
  ]);
}

/** @param {Detail} detail */
export function evidenceCard({ trust, match, grades }) {
  const { nearest_marker, marker_delta_ms } = match;
  /** @type {Fact[]} */
  const graded = Object.entries(grades ?? {}).map(([grade, total]) => [
    `Graded ${inWords(grade).toLowerCase()}`,
    total > 0 && count(total),
  ]);
  return factCard("Evidence", [
    ["Trace", trust.trace_quality_status],
    ["Trust in the app’s events", trust.track_event_trust_level],
    ["Trigger matched by", match.matched_by],
    ["Nearest marker", nearest_marker !== null && sliceLink(nearest_marker)],
    ["From the trigger", marker_delta_ms !== null && signed(marker_delta_ms * 1e6)],
    ...graded,
  ]);
}

/** @param {Detail} detail */
export function metricCard({ metrics }) {
  const all = Object.entries(metrics);
  return factCard(
    "Metrics",
    all.map(([name, value]) => [inWords(name), amount(name, value)]),
  );
}

/** @param {WholePackage} whole */
export function fileCard({ package: { id }, files, files_error }) {
  const items = files.map(({ name, bytes }) => {
    const link = el("a", { href: packageAddress(id, "files", name), download: name }, name);
    return el("li", "", link, el("span", "note", fileSize(bytes)));
  });
  const lack = files_error ? `They cannot be read: ${files_error}.` : "None is kept.";
  const list = items.length ? el("ul", "files", ...items) : el("p", "note", lack);
  return el("div", "card", el("h3", "", "Files"), list);
}

/** @param {Detail} detail */
export function blameCard({ blame }) {
  const parts = partsOf({ parts_ns: blame?.parts ?? {} });
  if (!blame || parts.every(({ part }) => part === "slow" || part === "unknown")) return null;
  const stretch = { causes: [], dur_ns: blame.dur_ns, has_wakeups: true };
  const rows = parts.map(({ part, ns }) =>
    partRow(stretch, part === "slow" ? "unknown" : part, ns),
  );
  const title = `Where the ${time(blame.dur_ns)}${blame.thread ? ` of ${blame.thread}` : ""} went`;
  return el("div", "card", el("h3", "", title), el("ul", "parts", ...rows));
}

/** @param {Detail} detail */
export function summaryCard({ summary }) {
  if (!summary) return null;
  if (summary.error) return factCard("Summary SQL", [["Failed", summary.error]]);
  const columns = summary.columns.map((name, index) => {
    const value = (/** @type {Cell[]} */ row) => row[index];
    const isNumeric = summary.rows.every((row) => typeof value(row) !== "string");
    return textColumn(
      name,
      (row) => `${value(row) ?? NO_VALUE}`,
      isNumeric ? { type: "number", value } : { type: "name" },
    );
  });
  return table(
    summary.is_cut ? "Summary SQL, its first rows" : "Summary SQL",
    summary.rows,
    columns,
  );
}
