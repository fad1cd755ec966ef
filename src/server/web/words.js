// The API's values as people read them. All dates are in UTC, as the server's days are.
import { PARTS } from "../../report/web/breakdown.js";
import { el } from "../../report/web/dom.js";
import { NO_VALUE, capitalised, count, time } from "../../report/web/format.js";

/** @param {Label} value */
export function labelText(value) {
  return value || "(none)";
}

/** @param {string} name as in the API */
export function inWords(name) {
  return capitalised(name.replace(/_(ns|ms)$/, "").replaceAll("_", " "));
}

/**
 * A metric's name ends in its unit.
 * @param {string} metric
 * @param {Maybe<number>} value
 */
export function amount(metric, value) {
  if (value === null) return NO_VALUE;
  if (metric.endsWith("_ns")) return time(value);
  if (metric.endsWith("_ms")) return time(value * 1e6);
  return Math.abs(value) < 100 ? `${Number(value.toPrecision(3))}` : count(value);
}

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1000) return `${bytes}\xa0B`;
  return bytes < 999950 ? `${(bytes / 1e3).toFixed(1)}\xa0kB` : `${(bytes / 1e6).toFixed(1)}\xa0MB`;
}

/**
 * @param {number} seconds since 1970
 * @param {Intl.DateTimeFormatOptions} [more]
 */
export function day(seconds, more) {
  const date = new Date(seconds * 1000);
  const year = date.getUTCFullYear() === new Date().getUTCFullYear() ? undefined : "numeric";
  return date.toLocaleString("en-GB", {
    timeZone: "UTC",
    day: "numeric",
    month: "short",
    year,
    ...more,
  });
}

/** @param {number} seconds since 1970 */
export function moment(seconds) {
  return day(seconds, { hour: "2-digit", minute: "2-digit" });
}

/**
 * The title, after a mark in the colour that the report gives this kind of time.
 * @param {Cause} cause
 * @param {string} address
 */
export function causeLink({ kind, title }, address) {
  return el("a", { class: `cause ${PARTS[kind]?.[1] ?? "grey"}`, href: address }, title);
}

/** @param {unknown} error */
export function reasonOf(error) {
  return `${capitalised(error instanceof Error ? error.message : `${error}`)}.`;
}
