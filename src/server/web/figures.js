// Counts and percentiles, as columns and as the tiles of a header. Weak evidence stays apart.
import { el, pageHeader, tiles } from "../../report/web/dom.js";
import { NO_VALUE, count } from "../../report/web/format.js";
import { timeColumn } from "../../report/web/table.js";
import { freshViewAt, here, linkTo, viewAt } from "./address.js";
import { amount, inWords } from "./words.js";

/**
 * @param {string} metric
 * @param {Rank[]} ranks
 * @returns {import("../../report/web/table.js").Column<Figures>[]}
 */
export function rankColumns(metric, ranks) {
  return ranks.map((rank) =>
    timeColumn(rank, (row) => row[rank], { show: (row) => amount(metric, row[rank]) }),
  );
}

/**
 * @param {number} weak
 * @param {Query} [narrower] than the page's filter
 */
function weakLink(weak, narrower) {
  const href = viewAt("incidents", { ...narrower, evidence: "weak" });
  const title = "Incidents with weak evidence; they are in no other figure";
  return el("a", { class: "weak", href, title }, count(weak));
}

/**
 * @template {Counts} Row
 * @param {(row: Row) => Query} filterOf
 * @returns {import("../../report/web/table.js").Column<Row>}
 */
export function weakColumn(filterOf) {
  return timeColumn("Weak", (row) => row.weak_count || null, {
    show: (row) => (row.weak_count ? weakLink(row.weak_count, filterOf(row)) : NO_VALUE),
  });
}

/**
 * @param {string} metric
 * @param {Figures} figures
 */
export function figureTiles(metric, { p50, p90, p99, weak_count }) {
  return tiles([
    [`${inWords(metric)}, p50`, amount(metric, p50)],
    ["p90", amount(metric, p90)],
    ["p99", amount(metric, p99)],
    weak_count > 0 && ["Weak evidence", weakLink(weak_count)],
  ]);
}

/**
 * @param {string} title
 * @param {import("../../report/web/dom.js").Child[]} headline
 * @param {HTMLElement} [figures]
 */
export function viewHeader(title, headline, figures) {
  const lines = [el("h1", { tabindex: "-1" }, title), el("p", "headline", ...headline)];
  return pageHeader(lines, figures);
}

export function nothingMatches() {
  const everything = linkTo(freshViewAt(here().view ?? "problems"), "Clear the filter");
  return viewHeader("No incident matches", [everything, " to see them all."]);
}
