// Tables that sort by any column, and that can be filtered when they are long.
import { button, el, fill, meter } from "./dom.js";
import { NO_VALUE, count, sliceLink, time } from "./format.js";

const FIRST_ROWS = 10;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null} value what it sorts by
 * @property {(row: Row) => Node | string} show
 * @property {"name" | "text" | "number"} type
 * @property {boolean} [hasMeter]
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @param {Partial<Column<Row>>} [more]
 * @returns {Column<Row>}
 */
export function timeColumn(title, value, more) {
  return { title, value, type: "number", show: (row) => time(value(row)), ...more };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @returns {Column<Row>}
 */
export function countColumn(title, value) {
  return { title, value, type: "number", show: (row) => count(value(row)) };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string | null} value
 * @param {Partial<Column<Row>>} [more]
 * @returns {Column<Row>}
 */
export function textColumn(title, value, more) {
  return { title, value, type: "text", show: (row) => value(row) ?? NO_VALUE, ...more };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string | null} value
 * @param {(row: Row) => string | false} [remark]
 * @returns {Column<Row>}
 */
export function sliceColumn(title, value, remark) {
  const show = (/** @type {Row} */ row) => {
    const name = value(row);
    const note = remark?.(row);
    return el("span", "", name === null ? NO_VALUE : sliceLink(name), note && el("i", "tag", note));
  };
  return { title, value, type: "name", show };
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function withValues(rows, columns) {
  return columns.filter((column) => rows.some((row) => column.value(row) !== null));
}

/**
 * @template Row
 * @param {Row[]} rows all of them, which scale the meters
 * @param {Column<Row>[]} columns
 */
function rowDrawer(rows, columns) {
  const largest = columns.map((column) =>
    rows.reduce((most, row) => Math.max(most, Number(column.value(row))), 1),
  );
  return (/** @type {Row} */ row) => {
    const cells = columns.map(({ type, show, value, hasMeter }, index) => {
      const bar = hasMeter && meter(Number(value(row)) / largest[index]);
      return el("td", type, bar, el("span", "", show(row)));
    });
    return el("tr", "", ...cells);
  };
}

/**
 * @param {string} title
 * @param {HTMLElement[]} headings
 * @param {HTMLElement} body
 */
function grid(title, headings, body) {
  const head = el("thead", "", el("tr", "", ...headings));
  return el("div", "scroller", el("table", { "aria-label": title }, head, body));
}

/** @template Row */
class Table {
  /**
   * @param {Row[]} rows
   * @param {Column<Row>[]} columns
   */
  constructor(rows, columns) {
    this.rows = [...rows];
    this.columns = withValues(rows, columns);
    this.drawRow = rowDrawer(rows, this.columns);
    this.headings = this.columns.map((column, index) => {
      const sorter = button("", () => this.sortBy(index), column.title);
      return el("th", { class: column.type, scope: "col" }, sorter);
    });
    this.body = el("tbody", "");
    this.filter = el("input", { type: "search", placeholder: "Filter" });
    this.filter.addEventListener("input", () => this.draw());
    this.showsAll = rows.length <= FIRST_ROWS + 2;
    this.filter.hidden = this.showsAll;
    this.more = button("more", () => {
      this.showsAll = !this.showsAll;
      this.draw();
    });
    this.draw();
  }

  /** @param {number} index */
  sortBy(index) {
    const { value, type } = this.columns[index];
    const before = this.headings[index].ariaSort;
    const descends = before ? before === "ascending" : type === "number";
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[index].setAttribute("aria-sort", descends ? "descending" : "ascending");
    this.rows.sort((first, second) => {
      const [a, b] = [value(first), value(second)];
      // What is not known comes last either way.
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      const order = typeof a === "number" ? a - Number(b) : a.localeCompare(String(b));
      return descends ? -order : order;
    });
    this.draw();
  }

  /** @param {Row} row */
  passesFilter(row) {
    const wanted = this.filter.value.trim().toLowerCase();
    const holds = (/** @type {Column<Row>} */ { type, value }) =>
      type !== "number" && `${value(row) ?? ""}`.toLowerCase().includes(wanted);
    return !wanted || this.columns.some(holds);
  }

  draw() {
    const rows = this.rows.filter((row) => this.passesFilter(row));
    this.body.replaceChildren();
    for (const row of this.showsAll ? rows : rows.slice(0, FIRST_ROWS)) {
      this.body.append(this.drawRow(row));
    }
    if (!rows.length) {
      const span = `${this.columns.length}`;
      fill(this.body, el("tr", "", el("td", { colspan: span, class: "note" }, "No row matches.")));
    }
    this.more.hidden = this.filter.hidden || rows.length <= FIRST_ROWS;
    fill(this.more, this.showsAll ? "Show fewer" : `Show all ${count(rows.length)}`);
  }
}

/**
 * Leaves out the columns that have no value, and itself if it has no rows.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {number} [total] the rows there were before the list was cut
 */
export function table(title, rows, columns, total = rows.length) {
  if (!rows.length) return null;
  const { headings, body, filter, more } = new Table(rows, columns);
  filter.ariaLabel = `Filter: ${title}`;
  const cut = total > rows.length && `top ${count(rows.length)} of ${count(total)}`;
  return el(
    "div",
    "card table",
    el("div", "card-head", el("h3", "", title, cut && el("small", "", cut)), filter),
    grid(title, headings, body),
    more,
  );
}

/**
 * All rows in the order given, as for one page of many, which sorting would misrepresent.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function fixedTable(title, rows, columns) {
  const shown = withValues(rows, columns);
  const headings = shown.map((each) => el("th", { class: each.type, scope: "col" }, each.title));
  const body = el("tbody", "", ...rows.map(rowDrawer(rows, shown)));
  return el("div", "card table fixed", grid(title, headings, body));
}
