// One version against another: how the causes shifted, and what the comparison engine finds.
import { VERDICTS, comparisonPage, reasonForVerdict } from "../../report/web/comparison.js";
import { el, section, statusList, tiles } from "../../report/web/dom.js";
import { count, percent, signed, time } from "../../report/web/format.js";
import { countColumn, table, textColumn, timeColumn } from "../../report/web/table.js";
import { CallTree } from "../../report/web/tree.js";
import { LABEL_NAMES, changed, here } from "./address.js";
import { readFiltered } from "./api.js";
import { viewHeader } from "./figures.js";
import { filterBar, picker } from "./filters.js";
import { problemLink } from "./problems.js";
import { labelText } from "./words.js";

const MOST_CAUSES = "1000";

/**
 * @typedef {object} Shift
 * @property {Problem} problem
 * @property {BothSides<number>} shares
 * @property {BothSides<Maybe<number>>} medians
 */

/** @param {Shift} shift */
function gainOf({ shares }) {
  return shares.test - shares.base;
}

/**
 * In shares, since the number of incidents mostly tells how many devices have a version.
 * @param {Causes} base
 * @param {Causes} test
 * @returns {Shift[]} the greatest gain first
 */
function shiftsBetween(base, test) {
  const [before, after] = [base, test].map(
    ({ causes }) =>
      new Map(causes.flatMap((each) => (each.count ? [[each.cause.signature, each]] : []))),
  );
  const shifts = [...new Map([...before, ...after])].map(([signature, problem]) => {
    const [was, is] = [before.get(signature), after.get(signature)];
    const shares = { base: was ? was.count / base.count : 0, test: is ? is.count / test.count : 0 };
    return { problem, shares, medians: { base: was?.p50 ?? null, test: is?.p50 ?? null } };
  });
  return shifts.sort((a, b) => gainOf(b) - gainOf(a));
}

/**
 * @param {BothSides<string>} versions
 * @param {Shift[]} shifts
 */
function shiftTable(versions, shifts) {
  /** @typedef {import("../../report/web/table.js").Column<Shift>} ShiftColumn */
  /** @type {("base" | "test")[]} */
  const sides = ["base", "test"];
  const points = (/** @type {number} */ share) => `${(share * 100).toFixed(1)} points`;
  /** @type {(side: "base" | "test") => ShiftColumn} */
  const share = (side) => ({
    ...countColumn(`In ${versions[side]}`, (row) => row.shares[side]),
    show: (row) => percent(row.shares[side]),
    hasMeter: true,
  });
  /** @type {(side: "base" | "test") => ShiftColumn} */
  const median = (side) => timeColumn(`p50 in ${versions[side]}`, (row) => row.medians[side]);
  /** @type {ShiftColumn[]} */
  const columns = [
    textColumn("Cause", (row) => row.problem.cause.title, {
      type: "name",
      show: (row) => problemLink(row.problem),
    }),
    ...sides.map(share),
    { ...countColumn("Change", gainOf), show: (row) => signed(gainOf(row), points) },
    ...sides.map(median),
  ];
  return table("Share of the incidents", shifts, columns);
}

/**
 * @param {VersionComparison} answer
 * @param {Shift[]} shifts
 */
function versionHeadline({ new_causes, slower_causes, test, comparison }, shifts) {
  const [fresh] = new_causes;
  const [slower] = slower_causes;
  const [greatest] = shifts;
  if (fresh) {
    const share = percent(fresh.count / test.count);
    return [problemLink(fresh), ` is new, and in ${share} of the incidents.`];
  }
  if (slower) {
    const [was, is] = [slower.base_ns, slower.test_ns].map((ns) => time(ns));
    return [problemLink(slower), ` lasts longer: typically ${is}, up from ${was}.`];
  }
  if (comparison.verdict !== "no_regression") return [reasonForVerdict(comparison)];
  if (!greatest || gainOf(greatest) <= 0) return ["No cause has a greater share of the incidents."];
  const [from, to] = [greatest.shares.base, greatest.shares.test].map(percent);
  return [problemLink(greatest.problem), ` grew most, from ${from} of the incidents to ${to}.`];
}

/** @param {VersionComparison} answer */
function versionTiles({ verdict, base, test }) {
  const [label, tone] = VERDICTS[verdict];
  return tiles([
    ["Verdict", label, tone],
    ["Duration, p50", `${time(base.p50)} → ${time(test.p50)}`],
    ["p90", `${time(base.p90)} → ${time(test.p90)}`],
  ]);
}

/**
 * The engine's verdict is only part of the whole: a cause in few of the traces is beyond its reach.
 * @param {VersionComparison} answer
 */
function methodVerdict({ preset, trigger, comparison }) {
  const { verdict, used } = comparison;
  const latest = used.base && used.test ? `${count(used.base)} and ${count(used.test)} ` : "";
  const basis =
    `The runs are the latest ${latest}incidents with strong evidence, of the preset ` +
    `${labelText(preset)} and the trigger ${labelText(trigger)}. Only methods that are in half of ` +
    "a version’s runs are compared; filter by a cause to narrow them.";
  const reason = reasonForVerdict(comparison) ?? "No method that was compared is slower.";
  const line = statusList([[...VERDICTS[verdict], reason]]);
  return section("Verdict", "Method by method", el("div", "card", line, el("p", "note", basis)));
}

/** @param {BothSides<string>} versions */
async function versionReport(versions) {
  const causesIn = (/** @type {string} */ app_version) =>
    readFiltered("causes", { app_version, metric: undefined, limit: MOST_CAUSES });
  const [answer, base, test] = await Promise.all([
    readFiltered("compare", { ...versions, app_version: undefined }),
    causesIn(versions.base),
    causesIn(versions.test),
  ]);
  const shifts = shiftsBetween(base, test);
  const title = `${versions.test} against ${versions.base}`;
  return [
    viewHeader(title, versionHeadline(answer, shifts), versionTiles(answer)),
    shifts.length > 0 && section("Causes", "Causes", shiftTable(versions, shifts)),
    methodVerdict(answer),
    ...comparisonPage(answer.comparison, CallTree.empty()).slice(1),
  ];
}

/**
 * @param {Labels} labels
 * @param {string[]} known from the highest down
 */
function chosenVersions({ latest_version, previous_version }, known) {
  const { test = (previous_version && latest_version) ?? known[0] } = here();
  const before = test === latest_version ? previous_version : null;
  const { base = before ?? known[known.indexOf(test) + 1] ?? known[0] } = here();
  return { base, test };
}

/** @param {Scope} scope */
export async function versionView({ labels }) {
  const known = labels.labels.app_version.flatMap(({ value }) => value ?? []);
  const { base, test } = chosenVersions(labels, known);
  if (known.length < 2) {
    const hint = "The app names its version with vv_field_set_context.";
    return [viewHeader("Nothing to compare yet", [`It takes incidents of two versions. ${hint}`])];
  }
  /** @type {import("./filters.js").PickerOption[]} */
  const options = known.map((version) => [version, version]);
  const filters = filterBar(
    labels,
    null,
    LABEL_NAMES.filter((name) => name !== "app_version"),
  );
  filters.prepend(
    picker("Base", options, base, (value) => changed({ base: value, test })),
    picker("Test", options, test, (value) => changed({ base, test: value })),
  );
  if (base === test) return [filters, viewHeader("The same version", ["Pick two that differ."])];
  return [filters, ...(await versionReport({ base, test }))];
}
