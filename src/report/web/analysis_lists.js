// The tables of an analysis.
import { el, section } from "./dom.js";
import { NO_VALUE, time } from "./format.js";
import { countColumn, sliceColumn, table, textColumn, timeColumn } from "./table.js";

/** @param {Actor | null} actor */
export function threadName(actor) {
  if (actor?.is_main) return "main";
  return actor?.thread ?? (typeof actor?.tid === "number" ? `thread ${actor.tid}` : null);
}

/** @param {Process | null} actor */
export function processName(actor) {
  return actor?.process ?? (typeof actor?.pid === "number" ? `process ${actor.pid}` : null);
}

/**
 * A column of the rows' processes, if they differ, with the pid where two have one name.
 * @template {Process} Row
 * @param {Row[]} rows
 * @returns {import("./table.js").Column<Row>}
 */
function processColumn(rows) {
  const differ = rows.some((row) => row.pid !== rows[0].pid);
  const pids = new Map(rows.map((row) => [row.process, row.pid]));
  const shared = new Set(
    rows.filter((row) => pids.get(row.process) !== row.pid).map((row) => row.process),
  );
  const label = (/** @type {Row} */ row) =>
    row.process && shared.has(row.process) ? `${row.process} (${row.pid})` : processName(row);
  return textColumn("Process", (row) => (differ ? label(row) : null));
}

/**
 * @template {{cpu_ns: number | null, cpu_is_partial: boolean}} Row
 * @param {boolean} hasMeter
 * @returns {import("./table.js").Column<Row>}
 */
function cpuColumn(hasMeter) {
  const show = (/** @type {Row} */ row) => (row.cpu_is_partial ? "≥\xa0" : "") + time(row.cpu_ns);
  return timeColumn("CPU", (row) => row.cpu_ns, { show, hasMeter });
}

/**
 * @template {{ts: number}} Row
 * @param {Analysis} report
 * @returns {import("./table.js").Column<Row>}
 */
function atColumn(report) {
  return timeColumn("At", (row) => row.ts - report.start_ts);
}

/**
 * @param {string} name
 * @param {string} title
 * @param {(HTMLElement | null)[]} tables
 */
function tableSection(name, title, ...tables) {
  return tables.some(Boolean) ? section(name, title, ...tables) : null;
}

/**
 * @param {string} title
 * @param {Method[]} rows
 * @param {number} total
 */
function methodTable(title, rows, total) {
  const remark = (/** @type {Method} */ { counts_resumes, unfinished_calls }) =>
    [counts_resumes && "calls are resumes", unfinished_calls && `${unfinished_calls} unfinished`]
      .filter(Boolean)
      .join(", ");
  const threads = (/** @type {Method} */ row) =>
    row.thread_count > 1 ? `${threadName(row)} +${row.thread_count - 1}` : threadName(row);
  /** @type {import("./table.js").Column<Method>[]} */
  const columns = [
    sliceColumn("Name", (row) => row.name ?? "", remark),
    timeColumn("Wall", (row) => row.wall_ns, { hasMeter: true }),
    timeColumn("Self", (row) => row.self_ns),
    cpuColumn(false),
    timeColumn("Thread clock", (row) => row.thread_clock_ns),
    countColumn("Calls", (row) => row.calls),
    timeColumn("Longest", (row) => row.longest_ns),
    timeColumn("In probes", (row) => row.probe_ns),
    textColumn("Thread", threads),
    processColumn(rows),
  ];
  return table(title, rows, columns, total);
}

/** @param {Analysis} report */
export function methodSection({ methods, async_slices, totals, threshold_ns }) {
  const over = `over ${time(threshold_ns)}`;
  return section(
    "Methods",
    "Methods, in the whole trace",
    methodTable(`Methods ${over}`, methods, totals.methods) ??
      el("p", "lead", `None is ${over}; --threshold sets a lower limit.`),
    methodTable(`Async slices ${over}`, async_slices, totals.async_slices),
  );
}

/** @param {Analysis} report */
export function probeSection({ probes, tiny_methods, totals }) {
  /** @type {import("./table.js").Column<ProbeLoad>[]} */
  const loadColumns = [
    textColumn("Process", processName, { type: "name" }),
    timeColumn("At least", (row) => row.total_ns),
    countColumn("Calls", (row) => row.calls),
    timeColumn("Each", (row) => row.call_ns),
  ];
  /** @type {import("./table.js").Column<TinyMethod>[]} */
  const tinyColumns = [
    sliceColumn("Method", (row) => row.name),
    timeColumn("Probes", (row) => row.saving_ns, { hasMeter: true }),
    timeColumn("Work", (row) => row.work_ns),
    countColumn("Calls", (row) => row.calls),
  ];
  const advice = "--exclusions FILE writes rules that leave these out.";
  return tableSection(
    "Probes",
    "Probe cost, which the times above include",
    table("By process", probes, loadColumns, totals.probes),
    table("Hot, tiny methods", tiny_methods, tinyColumns, totals.tiny_methods),
    tiny_methods.length ? el("p", "note", advice) : null,
  );
}

/** @param {Analysis} report */
export function threadSection({ threads, processes, totals }) {
  /** @type {import("./table.js").Column<ThreadLoad>[]} */
  const threadColumns = [
    textColumn("Thread", (row) => `${row.name ?? "thread"} (${row.tid})`),
    cpuColumn(true),
    timeColumn("CPU in startup", (row) => row.startup_cpu_ns),
    timeColumn("In slices", (row) => row.slices_ns),
    sliceColumn("Busiest in", (row) => row.top_slice),
    processColumn(threads),
  ];
  /** @type {import("./table.js").Column<ProcessLoad>[]} */
  const processColumns = [
    textColumn("Process", (row) => `${row.process ?? "process"} (${row.pid})`, { type: "name" }),
    timeColumn("CPU", (row) => row.cpu_ns, { hasMeter: true }),
    timeColumn("Main thread", (row) => row.main_thread_cpu_ns),
  ];
  return tableSection(
    "Threads",
    "Threads",
    table("Background threads", threads, threadColumns, totals.threads),
    totals.processes > 1 ? table("Processes", processes, processColumns, totals.processes) : null,
  );
}

/**
 * @param {string | null} method
 * @param {string | null} source
 */
function codePlace(method, source) {
  return el("span", "", method ?? NO_VALUE, source && el("small", "", source));
}

/** @param {Analysis} report */
export function contentionSection(report) {
  const { contention, binder, totals } = report;
  /** @type {import("./table.js").Column<LockWait>[]} */
  const lockColumns = [
    textColumn("Wanted in", (row) => row.method, {
      type: "name",
      show: (row) => codePlace(row.method, row.source),
    }),
    timeColumn("Waited", (row) => row.dur_ns, { hasMeter: true }),
    atColumn(report),
    textColumn("Held by", (row) => threadName(row.owner)),
    textColumn("Held in", (row) => row.owner_method, {
      type: "name",
      show: (row) => codePlace(row.owner_method, row.owner_source),
    }),
    sliceColumn("Holder busy with", (row) => row.owner_slice),
    processColumn(contention),
  ];
  /** @type {import("./table.js").Column<BinderCall>[]} */
  const binderColumns = [
    sliceColumn("Called from", (row) => row.caller),
    timeColumn("Took", (row) => row.dur_ns, { hasMeter: true }),
    atColumn(report),
    textColumn("Thread", threadName),
    processColumn(binder),
    textColumn("Server", (row) => processName(row.server)),
    textColumn("Method", (row) => row.name, { type: "name" }),
    textColumn("Server busy with", (row) => row.server_slice, { type: "name" }),
  ];
  return tableSection(
    "Contention",
    "Contention",
    table("Locks that a main thread waited for", contention, lockColumns, totals.contention),
    table("Slow binder calls", binder, binderColumns, totals.binder),
  );
}

/** @param {Analysis} report */
export function frameSection(report) {
  const { frames, janky_frames, totals } = report;
  /** @type {import("./table.js").Column<FrameSummary>[]} */
  const summaryColumns = [
    textColumn("Process", processName, { type: "name" }),
    countColumn("Frames", (row) => row.frames),
    countColumn("Janky", (row) => row.janky),
    countColumn("App’s fault", (row) => row.janky_by_app),
    timeColumn("Median", (row) => row.median_ns),
    timeColumn("Longest", (row) => row.longest_ns),
    textColumn("Source", (row) => (row.from_timeline ? "FrameTimeline" : "Choreographer#doFrame")),
  ];
  /** @type {import("./table.js").Column<JankyFrame>[]} */
  const jankColumns = [
    sliceColumn("Mostly in", (row) => row.slice),
    timeColumn("Took", (row) => row.dur_ns, { hasMeter: true }),
    timeColumn("Budget", (row) => row.budget_ns),
    atColumn(report),
    timeColumn("doFrame", (row) => row.do_frame_ns),
    timeColumn("DrawFrame", (row) => row.draw_frame_ns),
    textColumn("Why", (row) => row.jank_type),
    processColumn(janky_frames),
  ];
  return tableSection(
    "Frames",
    "Frames",
    table("By process", frames, summaryColumns, totals.frames),
    table("Janky frames", janky_frames, jankColumns, totals.janky_frames),
  );
}

/**
 * @param {Analysis} report
 * @param {number} leftOut
 */
export function startupTable(report, leftOut) {
  const { startups } = report;
  /** @type {import("./table.js").Column<Launch>[]} */
  const columns = [
    textColumn("Package", (row) => row.package, { type: "name" }),
    timeColumn("Took", (row) => row.dur_ns, { hasMeter: true }),
    atColumn(report),
    textColumn("Type", (row) => row.type),
  ];
  return table("Startups", startups, columns, startups.length + leftOut);
}

/** @param {Analysis} report */
export function unfinishedTable(report) {
  const { unfinished, totals } = report;
  const remark = (/** @type {UnfinishedSlice} */ row) => row.end_was_lost && "its end was lost";
  /** @type {import("./table.js").Column<UnfinishedSlice>[]} */
  const columns = [
    sliceColumn("Slice", (row) => row.name ?? "", remark),
    atColumn(report),
    timeColumn("Open for", (row) => row.open_ns),
    timeColumn("CPU so far", (row) => row.cpu_ns),
    textColumn("Thread", threadName),
    processColumn(unfinished),
  ];
  return table("Unfinished slices", unfinished, columns, totals.unfinished);
}
