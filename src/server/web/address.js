// The page's address holds all of its state, so that any view can be shared or reloaded.
import { el } from "../../report/web/dom.js";

const SECONDS_A_DAY = 86400;

/** @type {Record<LabelName, string>} */
export const LABELS = {
  app_version: "Version",
  trigger: "Trigger",
  page: "Page",
  scenario: "Scenario",
  device: "Device",
  preset: "Preset",
};
export const LABEL_NAMES = /** @type {LabelName[]} */ (Object.keys(LABELS));
export const FILTER_KEYS = [...LABEL_NAMES, "cause", "days", "from", "to"];

/**
 * Those of the address. An empty value is a value: it picks the incidents that lack a label.
 * @param {string[]} [keys] all by default
 * @returns {Query}
 */
export function here(keys) {
  const all = [...new URLSearchParams(location.search)];
  return Object.fromEntries(all.filter(([key]) => keys?.includes(key) ?? true));
}

/** @param {Query} query */
export function encoded(query) {
  const given = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, value]],
  );
  return `?${new URLSearchParams(given)}`;
}

/**
 * This view with changes, from its first page.
 * @param {Query} changes
 */
export function changed(changes) {
  return encoded({ ...here(), cursor: undefined, ...changes });
}

/**
 * Another view with the same filter.
 * @param {string} view
 * @param {Query} [changes]
 */
export function viewAt(view, changes) {
  return encoded({ view, ...here(["app", "metric", ...FILTER_KEYS]), ...changes });
}

/**
 * Another view with no filter.
 * @param {string} view
 * @param {Query} [changes]
 */
export function freshViewAt(view, changes) {
  return encoded({ view, ...here(["app"]), ...changes });
}

/** The filter as the API takes it. */
export function currentFilter() {
  const { days, ...filter } = here(FILTER_KEYS);
  if (days) filter.from ??= `${Math.floor(Date.now() / 1000 - Number(days) * SECONDS_A_DAY)}`;
  return filter;
}

/** @param {string} address */
export function go(address) {
  history.replaceState({ scrollY }, "");
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * @param {string} address
 * @param {import("../../report/web/dom.js").Child[]} children
 */
export function linkTo(address, ...children) {
  return el("a", { href: address }, ...children);
}
