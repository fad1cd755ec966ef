// The controls that change the address.
import { el } from "../../report/web/dom.js";
import { FILTER_KEYS, LABELS, LABEL_NAMES, changed, go, here, linkTo } from "./address.js";
import { inWords, labelText, moment } from "./words.js";

/** @typedef {[value: string | undefined, text: string]} PickerOption */

/** @type {PickerOption[]} */
const PERIODS = [
  [undefined, "All"],
  ["1", "24 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
];

/**
 * @param {string} title
 * @param {PickerOption[]} options
 * @param {string | undefined} chosen which is added if the options lack it
 * @param {(value: string | undefined) => string} addressOf
 */
export function picker(title, options, chosen, addressOf) {
  /** @type {PickerOption[]} */
  const all = [...options];
  if (!all.some(([value]) => value === chosen)) all.push([chosen, labelText(chosen ?? null)]);
  const list = el("select", { name: title }, ...all.map(([, text]) => el("option", "", text)));
  list.selectedIndex = all.findIndex(([value]) => value === chosen);
  list.addEventListener("change", () => go(addressOf(all[list.selectedIndex][0])));
  const isSet = all[0][0] === undefined && chosen !== undefined;
  return el("label", isSet ? "picker set" : "picker", el("span", "", title), list);
}

/**
 * @param {LabelName} name
 * @param {Labels} labels
 */
function labelPicker(name, { labels }) {
  const chosen = here()[name];
  if (labels[name].length < 2 && chosen === undefined) return null;
  /** @type {PickerOption[]} */
  const values = labels[name].map(({ value }) => [value ?? "", labelText(value)]);
  const addressOf = (/** @type {string | undefined} */ value) => changed({ [name]: value });
  return picker(LABELS[name], [[undefined, "All"], ...values], chosen, addressOf);
}

/**
 * A part of the filter that has no list of its own.
 * @param {string} title
 * @param {string} text
 * @param {Query} removal
 */
function chip(title, text, removal) {
  const remove = el("a", { href: changed(removal), "aria-label": `Remove ${title}` }, "×");
  return el("span", "picker set", el("span", "", title), el("bdi", "", text), remove);
}

function periodPicker() {
  const { days, from, to } = here();
  if (!from && !to) return picker("Period", PERIODS, days, (value) => changed({ days: value }));
  const span = [from, to].map((at) => (at ? moment(Number(at)) : "…")).join(" to ");
  return chip("Period", span, { from: undefined, to: undefined });
}

/** @param {Labels} labels */
export function metricPicker({ metrics }) {
  if (metrics.length < 2) return null;
  /** @type {PickerOption[]} */
  const options = metrics.map((name) => [name, inWords(name)]);
  return picker("Metric", options, here().metric ?? "duration_ns", (metric) => changed({ metric }));
}

/**
 * @param {Labels} labels
 * @param {Maybe<HTMLElement>} [last] a control of the view's own
 * @param {LabelName[]} [names]
 */
export function filterBar(labels, last, names = LABEL_NAMES) {
  const { cause, device_id } = here();
  const keys = [...FILTER_KEYS, "device_id"];
  const cleared = changed(Object.fromEntries(keys.map((key) => [key, undefined])));
  return el(
    "div",
    { class: "filters", role: "group", "aria-label": "Filter" },
    periodPicker(),
    ...names.map((name) => labelPicker(name, labels)),
    cause !== undefined && chip("Cause", cause, { cause: undefined }),
    device_id !== undefined && chip("Device id", device_id, { device_id: undefined }),
    Object.keys(here(keys)).length > 0 && linkTo(cleared, "Clear"),
    last && el("span", "last", last),
  );
}

/**
 * Links of which one is the current, in the look of the report's choices.
 * @param {string} label
 * @param {[text: string, address: string, isCurrent: boolean][]} options
 */
export function tabs(label, options) {
  const links = options.map(([text, href, isCurrent], index) =>
    el("a", { href, name: `${label} ${index}`, "aria-current": isCurrent ? "true" : "" }, text),
  );
  return el("div", { class: "choice", role: "group", "aria-label": label }, ...links);
}
