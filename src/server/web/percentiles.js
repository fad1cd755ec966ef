// A metric's percentiles for each value of a label.
import { el, placed } from "../../report/web/dom.js";
import { counted } from "../../report/web/format.js";
import { countColumn, table, textColumn } from "../../report/web/table.js";
import { LABELS, LABEL_NAMES, changed, here, linkTo, viewAt } from "./address.js";
import { readFiltered } from "./api.js";
import { figureTiles, nothingMatches, rankColumns, viewHeader, weakColumn } from "./figures.js";
import { filterBar, metricPicker, tabs } from "./filters.js";
import { inWords, labelText } from "./words.js";

const MOST_GROUPS = "200";

/**
 * @param {Group[]} groups
 * @returns {import("../../report/web/table.js").Column<Group>}
 */
function spreadColumn(groups) {
  const most = Math.max(...groups.map(({ p99 }) => p99 ?? 0)) || 1;
  const show = (/** @type {Group} */ { p50, p90, p99 }) => {
    const bars = [p99, p90, p50].map((value) =>
      placed(el("i", ""), 0, Math.max(value ?? 0, 0) / most),
    );
    return el("span", "spread", ...bars);
  };
  return { title: "p50, p90 and p99", type: "name", value: (row) => row.p90, show };
}

/**
 * @param {Percentiles} answer
 * @param {import("../../report/web/table.js").Column<Group>[]} figures
 */
export function groupTable({ by, groups, total_groups }, figures) {
  const filterOf = (/** @type {Group} */ { value }) => ({ [by]: value ?? "" });
  const show = (/** @type {Group} */ row) =>
    linkTo(viewAt("incidents", filterOf(row)), labelText(row.value));
  /** @type {import("../../report/web/table.js").Column<Group>[]} */
  const columns = [
    textColumn(LABELS[by], (row) => labelText(row.value), { show }),
    { ...countColumn("Incidents", (row) => row.count), hasMeter: true },
    ...figures,
    weakColumn(filterOf),
  ];
  return table(`By ${LABELS[by].toLowerCase()}`, groups, columns, total_groups);
}

/** @param {Scope} scope */
export async function percentileView({ labels }) {
  const answer = await readFiltered("percentiles", { by: here().by, limit: MOST_GROUPS });
  const { metric, by, all, groups } = answer;
  const filters = filterBar(labels, metricPicker(labels));
  if (!groups.length) return [filters, nothingMatches()];
  const title = `${inWords(metric)} by ${LABELS[by].toLowerCase()}`;
  const basis = `Over ${counted(all.measured, "incident")} with strong evidence.`;
  const ranks = rankColumns(metric, ["p50", "p90", "p95", "p99", "max"]);
  return [
    filters,
    viewHeader(title, [basis], figureTiles(metric, all)),
    el(
      "section",
      "",
      tabs(
        "Group by",
        LABEL_NAMES.map((name) => [LABELS[name], changed({ by: name }), name === by]),
      ),
      groupTable(answer, [spreadColumn(groups), ...ranks]),
    ),
  ];
}
