// How many incidents came over time, and how bad they were.
import { el } from "../../report/web/dom.js";
import { count } from "../../report/web/format.js";
import { currentFilter, viewAt } from "./address.js";
import { readFiltered } from "./api.js";
import { barChart, lineChart } from "./chart.js";
import { amount, day, inWords, labelText, moment } from "./words.js";

const SECONDS = { hour: 3600, day: 24 * 3600, week: 7 * 24 * 3600 };
const MOST_STEPS = 100;
const VERSION_COLOURS = ["orange", "blue", "teal", "purple"];

/** @type {[Rank, colour: string][]} */
const RANK_COLOURS = [
  ["p99", "red"],
  ["p90", "yellow"],
  ["p50", "blue"],
];

/** @param {Trends} trends */
function stepsOf({ points, interval }) {
  return points.map(({ start_at }) => {
    const span = { days: undefined, from: `${start_at}`, to: `${start_at + SECONDS[interval]}` };
    const text = interval === "hour" ? moment(start_at) : day(start_at);
    return { text, address: viewAt("incidents", span) };
  });
}

/** @param {Trends} trends */
function versionSeries({ points, series }) {
  const named = series.map(({ value, counts }, index) => ({
    name: labelText(value),
    colour: VERSION_COLOURS[index],
    values: counts,
  }));
  const rest = points.map((point, step) =>
    series.reduce((left, { counts }) => left - counts[step], point.count),
  );
  return rest.some(Boolean) ? [...named, { name: "others", colour: "grey", values: rest }] : named;
}

/**
 * @param {Problem[]} problems what the charts are to cover
 * @param {number} leastDays unless the filter has a period
 */
export async function trendCharts(problems, leastDays) {
  const filter = currentFilter();
  const times = problems.flatMap((each) =>
    [each.first_seen_at ?? [], each.last_seen_at ?? []].flat(),
  );
  if (!times.length) return null;
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const from = Number(filter.from ?? Math.min(first, last - leastDays * SECONDS.day));
  const fits = (/** @type {number} */ seconds) => last - from <= MOST_STEPS * seconds;
  const interval = fits(SECONDS.hour) ? "hour" : fits(SECONDS.day) ? "day" : "week";
  const limit = `${VERSION_COLOURS.length}`;
  const trends = await readFiltered("trends", {
    from: `${from}`,
    interval,
    by: "app_version",
    limit,
  });
  const { metric, points } = trends;
  if (!points.some((point) => point.count)) return null;
  const steps = stepsOf(trends);
  const ranks = RANK_COLOURS.map(([name, colour]) => ({
    name,
    colour,
    values: points.map((point) => point[name]),
  }));
  return el(
    "div",
    "pair",
    barChart({
      title: `Incidents by ${interval}`,
      steps,
      series: versionSeries(trends),
      format: count,
    }),
    lineChart({
      title: inWords(metric),
      steps,
      series: ranks,
      format: (value) => amount(metric, value),
    }),
  );
}
