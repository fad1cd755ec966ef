// The report on one trace.
import {
  contentionSection,
  frameSection,
  methodSection,
  probeSection,
  processName,
  startupTable,
  threadName,
  threadSection,
  unfinishedTable,
} from "./analysis_lists.js";
import { PARTS, breakdownSection, partsOf } from "./breakdown.js";
import { el, pageHeader, section, statusList, tiles } from "./dom.js";
import { evidenceSection } from "./evidence.js";
import { flameSection } from "./flame_section.js";
import { timeView } from "./flame_views.js";
import { capitalised, count, counted, percent, sentence, sliceLink, time } from "./format.js";

/** @type {Record<string, [label: string, tone: string]>} */
const HEALTH_KINDS = {
  lost: ["Lost", "bad"],
  cut_off: ["Cut off", "bad"],
  not_recorded: ["Not recorded", "warn"],
  note: ["Note", ""],
};

/** @param {Launch} launch */
function launchTitle({ type, dur_ns }) {
  return `${type ? `${capitalised(type)} start` : "Startup"} in ${time(dur_ns)}`;
}

/** @param {Analysis} report */
function lostAnything({ health }) {
  return health.some(({ kind }) => kind === "lost" || kind === "cut_off");
}

/**
 * @param {Breakdown} breakdown
 * @param {string} whose
 */
function whereTimeWent(breakdown, whose) {
  const share = (/** @type {number} */ ns) => percent(ns / breakdown.dur_ns);
  const parts = partsOf(breakdown).filter(({ part }) => part !== "unknown");
  const [slice] = breakdown.slices;
  if (!breakdown.dur_ns) return null;
  if (parts[0]?.ns >= (breakdown.parts_ns.unknown ?? 0)) {
    const largest = parts.slice(0, 3).map(({ part, ns }) => `${share(ns)} ${PARTS[part][0]}`);
    return el("p", "headline", `${whose}: ${largest.join(", ")}.`);
  }
  const lead = slice && `${whose}: the most self time, ${share(slice.self_ns)}, is in `;
  return slice && el("p", "headline", lead, sliceLink(slice.name), ".");
}

/**
 * @param {Analysis} report
 * @param {PageData} page
 */
function analysisHeader(report, page) {
  const { startups, frames, has_loss } = report;
  const only = startups.length === 1 ? startups[0] : null;
  const startupCount = startups.length + page.startups_left_out;
  const ofTrace = `${time(report.dur_ns)} of trace`;
  const several = startupCount ? `${counted(startupCount, "startup")} in ${ofTrace}` : ofTrace;
  const thread = only?.main_thread ?? report.busiest_threads[0];
  const subject = only?.package ?? report.process;
  const janky = frames.reduce((sum, row) => sum + row.janky, 0);
  const all = frames.reduce((sum, row) => sum + row.frames, 0);
  const whose = thread?.is_main ? "Main thread" : "Busiest thread";
  const owner = !subject && thread?.process ? ` of ${thread.process}` : "";
  const minorLoss = lostAnything(report) ? "Minor loss" : "No loss";
  return pageHeader(
    [
      el("p", "eyebrow", subject && el("b", "", subject), el("span", "", page.title)),
      el("h1", "", only ? launchTitle(only) : several),
      thread && whereTimeWent(thread, whose + owner),
    ],
    tiles([
      typeof thread?.cpu_ns === "number" && [`${whose} CPU`, time(thread.cpu_ns)],
      all > 0 && ["Janky frames", `${count(janky)} of ${count(all)}`],
      has_loss ? ["Trace health", "Events lost", "bad"] : ["Trace health", minorLoss, "good"],
    ]),
  );
}

/** @param {Finding} finding */
function findingItem({ kind, text, dur_ns }) {
  const [label, colour] = PARTS[kind] ?? [kind, kind === "health" ? "red" : "orange"];
  const cost = el("div", "cost", dur_ns ? el("b", "", time(dur_ns)) : null);
  cost.append(el("span", "", kind === "unknown" ? "in slices" : label));
  return el("li", colour, cost, el("p", "", sentence(text)));
}

/** @param {Analysis} report */
function findingSection({ findings }) {
  const list = el("ol", "card findings", ...findings.map(findingItem));
  return section(
    "Findings",
    "Findings",
    findings.length ? list : el("p", "lead", "Nothing stands out."),
  );
}

/**
 * @param {Analysis} report
 * @param {PageData} page
 */
function startupSection(report, page) {
  const subjects = report.startups.flatMap((launch) => {
    const at = time(launch.ts - report.start_ts);
    const { dur_ns, dur_without_trampoline_ns: direct } = launch;
    const app = report.startups.length > 1 && launch.package ? `: ${launch.package}` : "";
    const trampoline = direct === dur_ns ? "" : ` (${time(direct)} of it after a trampoline)`;
    const label = `${launchTitle(launch)}${trampoline}, at ${at}${app}`;
    return launch.main_thread ? [{ label, breakdown: launch.main_thread }] : [];
  });
  const title = "Where the main thread’s time went";
  const breakdowns = breakdownSection("Startup", title, subjects);
  const list = report.startups.length > 1 && startupTable(report, page.startups_left_out);
  if (!list) return breakdowns;
  breakdowns?.append(list);
  return breakdowns ?? section("Startup", "Startups", list);
}

/** @param {Analysis} report */
function busiestSection({ busiest_threads, start_ts }) {
  const subjects = busiest_threads.map((breakdown) => {
    const owner = processName(breakdown);
    const thread = breakdown.is_main ? "Main thread" : threadName(breakdown);
    const span = `for ${time(breakdown.dur_ns)} from ${time(breakdown.ts - start_ts)}`;
    return { label: `${thread}${owner ? ` of ${owner}` : ""}, ${span}`, breakdown };
  });
  return breakdownSection("Breakdown", "Where the time went", subjects);
}

/**
 * Begins at the thread that the breakdown is about.
 * @param {Analysis} report
 * @param {import("./tree.js").CallTree} tree
 */
function analysisFlame({ startups, busiest_threads }, tree) {
  const [whole, startup] = tree.data.sides;
  const actor = startups[0]?.main_thread ?? busiest_threads[0];
  const isActor = (/** @type {number} */ node) =>
    tree.label(node).endsWith(`(${actor?.tid})`) &&
    (actor?.pid === null || tree.label(tree.data.parent[node]).endsWith(`(${actor?.pid})`));
  const thread = tree.threads().find(isActor) ?? 0;
  /** @type {import("./flame_section.js").FlameMode[]} */
  const modes = [{ title: "Whole trace", view: (metric) => timeView(tree, whole, metric) }];
  if (startup?.wall_ns[thread]) {
    const title = startups.length > 1 ? "Longest startup" : "Startup";
    modes.unshift({ title, view: (metric) => timeView(tree, startup, metric) });
  }
  return flameSection("Flame graph", tree, modes, thread);
}

/** @param {Analysis} report */
function healthSection(report) {
  const lines = report.health.map(({ kind, text }) => [...HEALTH_KINDS[kind], text]);
  if (!lostAnything(report)) lines.unshift(["Whole", "good", "No sign of lost or damaged events."]);
  const card = el("div", "card", statusList(lines));
  if (report.config) {
    const config = el("pre", { tabindex: "0" });
    config.textContent = report.config;
    card.append(el("p", "note", "Merge this into the trace config:"), config);
  }
  return section("Health", "Trace health", card, unfinishedTable(report));
}

/**
 * @param {Analysis} report
 * @param {import("./tree.js").CallTree} tree
 * @param {PageData} page
 */
export function analysisPage(report, tree, page) {
  return [
    analysisHeader(report, page),
    findingSection(report),
    startupSection(report, page),
    busiestSection(report),
    analysisFlame(report, tree),
    methodSection(report),
    threadSection(report),
    contentionSection(report),
    frameSection(report),
    evidenceSection(report),
    probeSection(report),
    healthSection(report),
  ];
}
