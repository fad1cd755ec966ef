// Where a thread's time went: its phases in order, then its parts with their causes.
import { el, fill, meter, placed, section } from "./dom.js";
import { capitalised, count, percent, sentence, time } from "./format.js";
import { countColumn, sliceColumn, table, textColumn, timeColumn } from "./table.js";

const CAUSES_SHOWN = 3;
const LEAST_PART_SHARE = 0.0005;
const LEAST_CAUSE_SHARE = 0.01;

/** @type {Record<string, [label: string, colour: string]>} */
export const PARTS = {
  before_main: ["before the app had work", "grey"],
  running: ["running", "orange"],
  runnable: ["waiting for a CPU", "yellow"],
  io: ["I/O", "green"],
  uninterruptible: ["blocked in the kernel", "green"],
  lock: ["locks", "red"],
  binder: ["binder calls", "purple"],
  object_wait: ["Object.wait", "teal"],
  thread_sleep: ["Thread.sleep", "blue"],
  thread_join: ["Thread.join", "teal"],
  park: ["parked", "teal"],
  sleeping: ["sleeping", "blue"],
  idle: ["idle between slices", "grey"],
  unknown: ["running or waiting (no scheduling data)", "grey"],
};

/** @param {Phase} phase */
function phaseName({ name, largest_part }) {
  if (name !== null) return name;
  return largest_part === "before_main" ? `(${PARTS.before_main[0]})` : "(gaps and short slices)";
}

/** @param {Breakdown} breakdown */
function timeline({ phases, ts, dur_ns }) {
  if (phases.length < 2) return null;
  const blocks = phases.map((phase) => {
    const [label, colour] = PARTS[phase.largest_part];
    const title = `${phaseName(phase)}: ${time(phase.dur_ns)}, mostly ${label}`;
    const share = phase.dur_ns / dur_ns;
    const block = el("div", { class: colour, title });
    if (phase.name) fill(block, el("b", "", phase.name), el("span", "", time(phase.dur_ns)));
    return placed(block, (phase.ts - ts) / dur_ns, share);
  });
  const ticks = [el("span", "", "0"), el("span", "", time(dur_ns))];
  const strip = el("div", { class: "timeline", role: "img", "aria-label": "Phases" }, ...blocks);
  return el("div", "phases", strip, el("div", "axis", ...ticks));
}

/**
 * @param {Pick<Breakdown, "causes" | "dur_ns" | "has_wakeups">} breakdown
 * @param {string} part
 * @param {number} ns
 */
export function partRow({ causes, dur_ns, has_wakeups }, part, ns) {
  const [label, colour] = PARTS[part];
  const hidesRunnable = !has_wakeups && (part === "sleeping" || part === "idle");
  const lines = causes
    .filter((cause) => cause.part === part && cause.dur_ns >= dur_ns * LEAST_CAUSE_SHARE)
    .slice(0, CAUSES_SHOWN)
    .map((cause) => {
      const times = cause.count > 1 && `, ${count(cause.count)} times`;
      return el("li", "", el("b", "", time(cause.dur_ns)), " ", sentence(cause.text), times);
    });
  return el(
    "li",
    "",
    el("span", "label", capitalised(label), hidesRunnable && ", or waiting for a CPU"),
    meter(ns / dur_ns, colour),
    el("b", "number", time(ns)),
    el("span", "number share", percent(ns / dur_ns)),
    el("ul", "causes", ...lines),
  );
}

/**
 * Largest first.
 * @param {Pick<Breakdown, "parts_ns">} breakdown
 */
export function partsOf({ parts_ns }) {
  const parts = Object.entries(parts_ns).flatMap(([part, ns]) => (ns ? [{ part, ns }] : []));
  return parts.sort((a, b) => b.ns - a.ns);
}

/** @param {Breakdown} breakdown */
function drawBreakdown(breakdown) {
  const parts = partsOf(breakdown)
    .filter(({ ns }) => ns >= breakdown.dur_ns * LEAST_PART_SHARE)
    .map(({ part, ns }) => partRow(breakdown, part, ns));
  const phases = breakdown.phases.filter((row) => row.name || row.dur_ns > breakdown.dur_ns / 100);
  const unfinished = (/** @type {SelfTime} */ row) => row.unfinished && "unfinished";
  const phaseTable = table("Phases", phases.length > 1 ? phases : [], [
    textColumn("Phase", phaseName, { type: "name" }),
    timeColumn("From", (row) => row.ts - breakdown.ts),
    timeColumn("Took", (row) => row.dur_ns, { hasMeter: true }),
    timeColumn("CPU", (row) => (row.largest_part === "before_main" ? null : row.cpu_ns)),
    textColumn("Mostly", (row) =>
      row.largest_part === "unknown" ? null : PARTS[row.largest_part][0],
    ),
  ]);
  const sliceTable = table("Slices by self time", breakdown.slices, [
    sliceColumn("Slice", (row) => row.name ?? "", unfinished),
    timeColumn("Self", (row) => row.self_ns, { hasMeter: true }),
    timeColumn("Self CPU", (row) => row.cpu_ns),
    countColumn("Calls", (row) => row.calls),
  ]);
  if (breakdown.parts_ns.unknown === breakdown.dur_ns) {
    const strip = timeline(breakdown);
    return [strip && el("div", "card", strip), sliceTable, phaseTable];
  }
  const tables = el("details", "", el("summary", "", "As tables"), phaseTable, sliceTable);
  const card = el("div", "card", timeline(breakdown), el("ul", "parts", ...parts));
  return [card, (phaseTable || sliceTable) && tables];
}

/**
 * @param {string} name
 * @param {string} title
 * @param {{label: string, breakdown: Breakdown}[]} subjects
 */
export function breakdownSection(name, title, subjects) {
  if (!subjects.length) return null;
  const body = el("div", "", ...drawBreakdown(subjects[0].breakdown));
  const options = subjects.map(({ label }) => el("option", "", label));
  const list = el("select", { class: "subject", "aria-label": name }, ...options);
  list.addEventListener("change", () => {
    fill(body, ...drawBreakdown(subjects[list.selectedIndex].breakdown));
  });
  return section(
    name,
    title,
    subjects.length > 1 ? list : el("p", "lead", subjects[0].label),
    body,
  );
}
