// One package: its cause, its files, and the report on its trace.
import { button, el, fill, pageHeader, statusList, tiles } from "../../report/web/dom.js";
import { capitalised, percent, sentence, time } from "../../report/web/format.js";
import { reportParts } from "../../report/web/report.js";
import { freshViewAt, here } from "./address.js";
import { packageAddress, readReport, request } from "./api.js";
import {
  blameCard,
  contextCard,
  evidenceCard,
  fileCard,
  metricCard,
  summaryCard,
} from "./incident_facts.js";
import { openInPerfetto } from "./perfetto.js";
import { moment, reasonOf } from "./words.js";

const TRACE_FILE = "trace.perfetto-trace";

/** @param {WholePackage} whole */
function incidentHeader({ package: { id, status, received_at, error, incident }, detail }) {
  const blame = detail?.blame;
  const title = incident?.cause.title ?? (status === "pending" ? "Not judged yet" : "Set aside");
  const text = blame?.text ?? error;
  const lines = [
    el("p", "eyebrow", el("b", "", `${moment(received_at)} UTC`), el("span", "slice", id)),
    el("h1", { tabindex: "-1" }, title),
    text && el("p", "headline", sentence(capitalised(text))),
  ];
  if (!incident) return pageHeader(lines);
  const figures = tiles([
    ["Duration", time(incident.duration_ns)],
    blame && blame.dur_ns > 0 ? ["This cause", percent(blame.cause_ns / blame.dur_ns)] : null,
    ["Evidence", capitalised(incident.evidence), incident.evidence === "weak" ? "warn" : "good"],
  ]);
  return pageHeader(lines, figures);
}

/**
 * @param {WholePackage} whole
 * @param {Session} session
 */
function traceActions(whole, { perfetto_ui }) {
  const { id } = whole.package;
  const outcome = el("span", { class: "note", role: "status" });
  const handOver = () => {
    fill(outcome, "Opening…");
    openInPerfetto(perfetto_ui, whole).then(
      () => fill(outcome),
      (error) => fill(outcome, reasonOf(error)),
    );
  };
  const saver = (/** @type {string} */ what, /** @type {string} */ download) =>
    el("a", { class: "button", href: packageAddress(id, what), download }, `Save the ${what}`);
  return [
    button("primary", handOver, "Open in Perfetto"),
    saver("trace", `${id}.pftrace`),
    saver("report", `${id}.html`),
    outcome,
  ];
}

/**
 * It is made on demand, so the rest of the page does not wait for it.
 * @param {string} id
 */
function traceReport(id) {
  const holder = el("div", "", el("p", "note", "Analysing…"));
  readReport(packageAddress(id, "report")).then(
    (page) => holder.isConnected && fill(holder, ...reportParts(page).slice(1)),
    (error) => fill(holder, el("p", "note", `There is no report. ${reasonOf(error)}`)),
  );
  return el("div", "", el("p", "divider", "The whole trace"), holder);
}

/** @param {Scope} scope */
export async function incidentView({ session }) {
  /** @type {WholePackage} */
  const whole = await (await request(packageAddress(here().id ?? "none"))).json();
  const { id, incident } = whole.package;
  const { detail } = whole;
  if (!incident || !detail) return [incidentHeader(whole), el("div", "columns", fileCard(whole))];
  const hasTrace = whole.files.some(({ name }) => name === TRACE_FILE);
  const alike = freshViewAt("problems", { cause: incident.cause.signature });
  const doubts = detail.weak_reasons.map((reason) => ["Weak evidence", "warn", reason]);
  const summary = summaryCard(detail);
  const lack = whole.files_error
    ? "There is no report while the trace cannot be read."
    : "The trace has expired, and its report with it.";
  const cards = [contextCard(incident, detail), evidenceCard(detail), metricCard(detail)];
  return [
    incidentHeader(whole),
    el(
      "div",
      "actions",
      ...(hasTrace ? traceActions(whole, session) : []),
      el("a", { class: "button last", href: alike }, "All with this cause"),
    ),
    doubts.length > 0 && el("div", "card", statusList(doubts)),
    blameCard(detail),
    el("div", "columns", ...cards, fileCard(whole)),
    summary && el("details", "", el("summary", "", "The summary SQL’s result"), summary),
    hasTrace ? traceReport(id) : el("p", "note", lack),
  ];
}
