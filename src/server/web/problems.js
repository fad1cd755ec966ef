// Incidents by their dominant cause: all the problems, or one of them.
import { el, section } from "../../report/web/dom.js";
import { count, counted, percent } from "../../report/web/format.js";
import { countColumn, table, textColumn } from "../../report/web/table.js";
import { here, linkTo, viewAt } from "./address.js";
import { readFiltered } from "./api.js";
import { sparkline } from "./chart.js";
import { figureTiles, nothingMatches, rankColumns, viewHeader, weakColumn } from "./figures.js";
import { filterBar, metricPicker } from "./filters.js";
import { incidentTable } from "./incidents.js";
import { groupTable } from "./percentiles.js";
import { trendCharts } from "./trends.js";
import { amount, causeLink, day } from "./words.js";

const MOST_PROBLEMS = "200";
const MOST_NEW_PROBLEMS = "5";
const LATEST_INCIDENTS = "8";
// So that the chart shows a new problem begin.
const LEAST_DAYS_OF_ONE = 14;

/** @param {{cause: Cause}} problem */
export function problemLink({ cause }) {
  return causeLink(cause, viewAt("problems", { cause: cause.signature }));
}

/** @param {Causes} answer */
function problemTable({ metric, causes, total_causes, count: all }) {
  const named = (/** @type {Problem} */ row) =>
    el("span", "", problemLink(row), row.is_new && el("b", "badge bad", "New"));
  const share = (/** @type {Problem} */ row) => row.count / (all || 1);
  /** @type {import("../../report/web/table.js").Column<Problem>[]} */
  const columns = [
    textColumn("Cause", (row) => row.cause.title, { type: "name", show: named }),
    { ...countColumn("Incidents", (row) => row.count), hasMeter: true },
    { ...countColumn("Share", share), show: (row) => percent(share(row)) },
    {
      ...countColumn("14 days", (row) => row.daily_counts.reduce((sum, each) => sum + each, 0)),
      show: (row) => sparkline(row.daily_counts),
    },
    ...rankColumns(metric, ["p50", "p90"]),
    textColumn("Since", (row) => row.first_version),
    weakColumn((row) => ({ cause: row.cause.signature })),
  ];
  return table("By dominant cause", causes, columns, total_causes);
}

/** @param {Causes} fresh */
function newSection({ new_in, metric, causes, total_causes }) {
  if (!causes.length) return null;
  const items = causes.map((problem) => {
    const cost = el("div", "cost", el("b", "", count(problem.count)));
    cost.append(el("span", "", problem.count === 1 ? "incident" : "incidents"));
    const [p50, p90] = [problem.p50, problem.p90].map((value) => amount(metric, value));
    const since = problem.first_seen_at === null ? "" : `Since ${day(problem.first_seen_at)}; `;
    const facts = el("p", "note", `${since}p50 ${p50}, p90 ${p90}`);
    const text = el("div", "", el("h3", "", problemLink(problem)), facts);
    return el("li", "red", cost, text, sparkline(problem.daily_counts));
  });
  const cut = `The commonest ${count(causes.length)} of ${count(total_causes)}.`;
  return section(
    "New",
    `New in ${new_in}`,
    el("ol", "card findings fresh", ...items),
    total_causes > causes.length && el("p", "note", cut),
  );
}

/**
 * @param {Causes} answer
 * @param {Causes} fresh
 */
function fleetHeadline({ causes, count: all }, { new_in, total_causes }) {
  if (!all) return ["None has strong evidence, so there are no figures yet."];
  return [
    `The commonest cause, with ${percent(causes[0].count / all)}, is `,
    problemLink(causes[0]),
    new_in === null
      ? "."
      : `. Version\xa0${new_in} has ${total_causes ? counted(total_causes, "new problem") : "no new problem"}.`,
  ];
}

async function allProblems() {
  const [answer, fresh, { metric, all }] = await Promise.all([
    readFiltered("causes", { limit: MOST_PROBLEMS }),
    readFiltered("causes", { limit: MOST_NEW_PROBLEMS, only_new: "true" }),
    readFiltered("percentiles", { limit: "1" }),
  ]);
  if (!answer.causes.length) return [nothingMatches()];
  const title = counted(answer.count, "incident");
  return [
    viewHeader(title, fleetHeadline(answer, fresh), figureTiles(metric, all)),
    await trendCharts(answer.causes, 1),
    newSection(fresh),
    section("Commonest", "Commonest problems", problemTable(answer)),
  ];
}

/** @param {Labels} labels */
async function whereItHappens({ labels }) {
  /** @type {LabelName[]} */
  const names = ["app_version", "device", "page", "trigger"];
  const varied = names.filter((name) => name === "app_version" || labels[name].length > 1);
  const answers = await Promise.all(varied.map((by) => readFiltered("percentiles", { by })));
  const tables = answers.map((each) => groupTable(each, rankColumns(each.metric, ["p50", "p90"])));
  return section("Where", "Where it happens", el("div", "flow", ...tables));
}

/** @param {Labels} labels */
async function oneProblem(labels) {
  const { causes, metric, new_in } = await readFiltered("causes");
  if (!causes.length) return [nothingMatches()];
  const [problem] = causes;
  const { first_seen_at: first, last_seen_at: last, first_version } = problem;
  const [charts, where, latest] = await Promise.all([
    trendCharts(causes, LEAST_DAYS_OF_ONE),
    whereItHappens(labels),
    readFiltered("packages", { evidence: "strong", limit: LATEST_INCIDENTS }),
  ]);
  const headline = [
    linkTo(viewAt("incidents"), counted(problem.count, "incident")),
    first === null || last === null
      ? " with strong evidence."
      : ` from ${day(first)} to ${day(last)}.`,
    problem.is_new
      ? ` It is new in ${new_in}.`
      : first_version !== null && ` It goes back to version ${first_version}.`,
  ];
  return [
    viewHeader(problem.cause.title, headline, figureTiles(metric, problem)),
    charts,
    latest.total > 0 && section("Latest", "Latest incidents", incidentTable(latest.packages)),
    where,
  ];
}

/** @param {Scope} scope */
export async function problemView({ labels }) {
  const parts = await (here().cause === undefined ? allProblems() : oneProblem(labels));
  return [filterBar(labels, metricPicker(labels)), ...parts];
}
