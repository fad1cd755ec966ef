// Requests to the server. The cookie of the login page is their token.
import { currentFilter, encoded, here } from "./address.js";

/**
 * @param {string} path below /v1
 * @param {Query} [query]
 */
export function apiAddress(path, query) {
  return `v1/${path}${encoded({ ...here(["app"]), ...query })}`;
}

/**
 * @param {string} id
 * @param {string[]} rest
 */
export function packageAddress(id, ...rest) {
  return apiAddress(["packages", id, ...rest].map(encodeURIComponent).join("/"));
}

/**
 * Throws what the server gave as its reason.
 * @param {string} address
 */
export async function request(address) {
  const answer = await fetch(address).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (answer.ok) return answer;
  // Without a good token, this same address gives the login page.
  if (answer.status === 401) location.reload();
  const refusal = await answer.json().catch(() => ({ error: `status ${answer.status}` }));
  throw new Error(refusal.error);
}

/**
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {Query} [query]
 * @returns {Promise<Answers[Path]>}
 */
export async function read(path, query) {
  return (await request(apiAddress(path, query))).json();
}

/**
 * The same under the page's filter and, if the answer has percentiles, of its metric.
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {Query} [query]
 */
export function readFiltered(path, query) {
  const metric = ["percentiles", "causes", "trends"].includes(path) ? here(["metric"]) : {};
  return read(path, { ...currentFilter(), ...metric, ...query });
}

/**
 * The data of an HTML report. It is written without a "<", so the first one ends it.
 * @param {string} address
 * @returns {Promise<PageData>}
 */
export async function readReport(address) {
  const page = await (await request(address)).text();
  return JSON.parse(page.match(/id="data">([^<]*)/)?.[1] ?? "");
}
