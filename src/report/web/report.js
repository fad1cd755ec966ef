// Draws a report, for its own page or for the dashboard.
import { analysisPage } from "./analysis.js";
import { comparisonPage } from "./comparison.js";
import { linkSlicesIf } from "./format.js";
import { CallTree } from "./tree.js";

/**
 * The header, and then the sections.
 * @param {PageData} page
 */
export function reportParts(page) {
  const tree = new CallTree(page.tree);
  linkSlicesIf((name) => tree.labelFor(name) !== undefined);
  return page.kind === "analysis"
    ? analysisPage(page.report, tree, page)
    : comparisonPage(page.report, tree, page.causes);
}
