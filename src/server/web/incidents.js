// Lists of packages, a page at a time: the incidents, and those that were set aside.
import { el } from "../../report/web/dom.js";
import { count, counted } from "../../report/web/format.js";
import { fixedTable, textColumn, timeColumn } from "../../report/web/table.js";
import { LABELS, changed, here, linkTo, viewAt } from "./address.js";
import { read, readFiltered } from "./api.js";
import { nothingMatches, viewHeader } from "./figures.js";
import { filterBar, tabs } from "./filters.js";
import { causeLink, moment } from "./words.js";

/** @typedef {import("../../report/web/table.js").Column<Package>} PackageColumn */

/** @type {LabelName[]} */
const LISTED_LABELS = ["app_version", "trigger", "page", "device"];

/** @type {PackageColumn} */
const RECEIVED = textColumn("Received, UTC", (row) => moment(row.received_at));

/** @param {Package} row */
function incidentAddress({ id }) {
  return viewAt("incident", { id });
}

/** @param {Package[]} packages */
export function incidentTable(packages) {
  const cause = (/** @type {Package} */ row) =>
    row.incident ? causeLink(row.incident.cause, incidentAddress(row)) : "";
  return fixedTable("Incidents", packages, [
    textColumn("Cause", (row) => row.id, { type: "name", show: cause }),
    timeColumn("Duration", (row) => row.incident?.duration_ns ?? null, { hasMeter: true }),
    ...LISTED_LABELS.map(
      (name) =>
        /** @type {PackageColumn} */ (
          textColumn(LABELS[name], (row) => row.incident?.[name] ?? null)
        ),
    ),
    RECEIVED,
  ]);
}

/** @param {PackageList} list */
function pager({ packages, total, next }) {
  const step = (/** @type {string} */ name, /** @type {string | undefined} */ cursor) =>
    el("a", { class: "button", href: changed({ cursor }) }, name);
  return el(
    "div",
    "pager",
    el("span", "note", `${count(packages.length)} of ${count(total)}, the latest first`),
    here().cursor && step("Latest", undefined),
    next && step("Older", next),
  );
}

/** @param {Scope} scope */
export async function incidentListView({ labels }) {
  const { evidence = "strong", cursor, device_id } = here();
  const isWeak = evidence === "weak";
  const [list, other] = await Promise.all([
    readFiltered("packages", { evidence, device_id, cursor }),
    readFiltered("packages", { evidence: isWeak ? "strong" : "weak", device_id, limit: "1" }),
  ]);
  if (!list.total && !other.total) return [filterBar(labels), nothingMatches()];
  const [strong, weak] = isWeak ? [other.total, list.total] : [list.total, other.total];
  const kinds = tabs("Evidence", [
    [`Strong evidence: ${count(strong)}`, changed({ evidence: undefined }), !isWeak],
    [`Weak evidence: ${count(weak)}`, changed({ evidence: "weak" }), isWeak],
  ]);
  const meaning = isWeak
    ? "Their evidence is weak, so they are in no other figure. Each one's page says why."
    : "Each is one package from a device, named by where most of its time went.";
  const rows = list.packages.length ? [incidentTable(list.packages), pager(list)] : [];
  return [
    filterBar(labels),
    viewHeader(counted(list.total, "incident"), [meaning]),
    el("section", "", kinds, ...rows),
  ];
}

export async function setAsideView() {
  const [list, pending] = await Promise.all([
    read("packages", { status: "rejected", ...here(["cursor"]) }),
    read("packages", { status: "pending", limit: "1" }),
  ]);
  const header = viewHeader(`${counted(list.total, "package")} set aside`, [
    "A package that cannot be judged is kept here with the reason, and counts nowhere else.",
    pending.total > 0 && ` Still to be judged: ${count(pending.total)}.`,
  ]);
  if (!list.packages.length) return [header];
  const show = (/** @type {Package} */ row) =>
    linkTo(incidentAddress(row), el("span", "slice", row.id));
  const rows = fixedTable("Set aside", list.packages, [
    textColumn("Package", (row) => row.id, { show }),
    textColumn("Reason", (row) => row.error, { type: "name" }),
    RECEIVED,
  ]);
  return [header, el("section", "", rows, pager(list))];
}
