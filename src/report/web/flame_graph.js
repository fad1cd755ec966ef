// Draws a call tree with callers above callees, and moves through it by pointer and keyboard.
import { el, fill, placed } from "./dom.js";
import { withoutPackage } from "./format.js";

const ROW_PX = 22;
const CHARACTER_PX = 6.8;
const NARROWEST_PX = 2;
const NARROWEST_LABELLED_PX = 26;
const NARROWEST_SUFFIXED_PX = 140;
const FEWEST_ROWS = 4;
const MOST_ROWS = 24;
const MOST_ANCESTORS = 5;

/**
 * @typedef {object} FlameView
 * @property {number[]} widths by node
 * @property {(frame: HTMLElement, node: number) => string | undefined} paint may return a label's suffix
 * @property {(node: number) => import("./dom.js").Child[]} describe
 * @property {import("./dom.js").Child[]} legend
 */

export class FlameGraph {
  /**
   * @param {import("./tree.js").CallTree} tree
   * @param {FlameView} view
   * @param {number} root
   */
  constructor(tree, view, root) {
    this.tree = tree;
    this.view = view;
    this.root = this.zoomed = this.cursor = root;
    /** @type {boolean[] | null} */
    this.matches = null;
    /** @type {Map<number, HTMLElement>} */
    this.frames = new Map();
    this.pixels = 0;
    this.onZoom = () => {};
    this.details = el("div", { class: "details", "aria-live": "polite" });
    this.element = el("div", {
      class: "flame",
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph",
      "aria-describedby": "flame-keys",
    });
    this.listen();
    // By then it is in the page, and has a width.
    queueMicrotask(() => this.draw());
  }

  listen() {
    const nodeAt = (/** @type {Event} */ { target }) => {
      const frame = /** @type {Element} */ (target).closest("[data-node]");
      return frame ? Number(frame.getAttribute("data-node")) : null;
    };
    this.element.addEventListener("click", (event) => {
      const node = nodeAt(event);
      if (node !== null) this.zoom(node);
    });
    this.element.addEventListener("mouseover", (event) => this.describe(nodeAt(event)));
    this.element.addEventListener("mouseleave", () => this.describe(null));
    this.element.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.altKey || event.metaKey || !this.press(event.key)) return;
      event.preventDefault();
      this.frames.get(this.cursor)?.scrollIntoView({ block: "nearest" });
    });
    new ResizeObserver(() => {
      if (this.element.clientWidth !== this.pixels) requestAnimationFrame(() => this.draw());
    }).observe(this.element);
  }

  /**
   * @param {string} key
   * @returns {boolean} whether the key means anything here
   */
  press(key) {
    const { cursor, root, zoomed } = this;
    const above = (/** @type {number} */ node) => (node === root ? root : this.parentOf(node));
    const siblings = cursor === root ? [root] : this.childrenOf(this.parentOf(cursor));
    const beside = (/** @type {number} */ step) => siblings[siblings.indexOf(cursor) + step];
    if (key === "ArrowUp") this.reveal(above(cursor));
    else if (key === "ArrowDown") this.reveal(this.childrenOf(cursor)[0] ?? cursor);
    else if (key === "ArrowLeft") this.reveal(beside(-1) ?? cursor);
    else if (key === "ArrowRight") this.reveal(beside(1) ?? cursor);
    else if (key === "Enter" || key === " ") this.zoom(cursor);
    else if (key === "Backspace") this.zoom(above(zoomed));
    else if (key === "Escape") this.zoom(root);
    else return false;
    return true;
  }

  /** @param {number} node */
  parentOf(node) {
    return this.tree.data.parent[node];
  }

  /**
   * Those that have a width, widest first.
   * @param {number} node
   */
  childrenOf(node) {
    const { widths } = this.view;
    const children = this.tree.children[node].filter((child) => widths[child] > 0);
    return children.sort((a, b) => widths[b] - widths[a]);
  }

  /** @param {number} node */
  zoom(node) {
    this.zoomed = this.cursor = node;
    this.draw();
  }

  /** @param {FlameView} view */
  show(view) {
    this.view = view;
    const shown = (/** @type {number} */ node) => view.widths[node] > 0 || node === this.root;
    this.zoomed = this.tree.lineage(this.zoomed).find(shown) ?? this.root;
    this.cursor = this.tree.lineage(this.cursor).find(shown) ?? this.root;
    this.draw();
  }

  /**
   * Moves the cursor, and chooses the widest zoom in which the node shows. It does not draw.
   * @param {number} node
   * @param {number} leastShare of the width
   */
  approach(node, leastShare) {
    const { widths } = this.view;
    const callers = this.tree.lineage(node);
    const depth = callers.indexOf(this.root);
    const near = callers.slice(0, depth < MOST_ROWS ? depth + 1 : MOST_ROWS / 2);
    this.zoomed = near.filter((each) => widths[node] >= widths[each] * leastShare).pop() ?? node;
    this.cursor = node;
  }

  /**
   * Moves the cursor, and zooms only if the node would not show otherwise.
   * @param {number} node
   */
  reveal(node) {
    const frame = this.frames.get(node);
    if (frame && !frame.classList.contains("ancestor")) {
      this.frames.get(this.cursor)?.classList.remove("cursor");
      frame.classList.add("cursor");
      this.cursor = node;
      this.describe(null);
    } else if (frame) {
      this.zoom(node);
    } else {
      this.approach(node, (2 * NARROWEST_LABELLED_PX) / this.pixels);
      this.draw();
    }
  }

  /** @param {number | null} hovered */
  describe(hovered) {
    const node = hovered ?? this.cursor;
    const figures = el("div", "figures", ...this.view.describe(node));
    fill(this.details, el("b", "", this.tree.label(node)), figures);
  }

  /**
   * @param {number} node
   * @param {number} row
   * @param {number} left from 0 to 1
   * @param {number} width
   */
  drawFrame(node, row, left, width) {
    const frame = placed(el("div", "frame"), left, width);
    frame.dataset.node = `${node}`;
    frame.style.top = `${row * ROW_PX}px`;
    const suffix = this.view.paint(frame, node);
    const room = width * this.pixels;
    if (room >= NARROWEST_LABELLED_PX) {
      const name = this.tree.label(node);
      const fits = (name.length + (suffix?.length ?? 0) + 2) * CHARACTER_PX <= room;
      const label = el("span", "", fits ? name : withoutPackage(name));
      fill(frame, label, suffix && room >= NARROWEST_SUFFIXED_PX ? el("b", "", suffix) : null);
    }
    if (this.matches) frame.classList.add(this.matches[node] ? "match" : "other");
    if (node === this.cursor) frame.classList.add("cursor");
    this.frames.set(node, frame);
    this.element.append(frame);
    return frame;
  }

  /**
   * Draws the node and what it calls, and returns the last row that this takes.
   * @param {number} node
   * @param {number} row
   * @param {number} left
   * @returns {number}
   */
  drawBranch(node, row, left) {
    const share = (/** @type {number} */ each) =>
      this.view.widths[each] / this.view.widths[this.zoomed];
    const frame = this.drawFrame(node, row, left, share(node));
    const children = this.childrenOf(node);
    if (row === MOST_ROWS - 1 || !children.length) {
      frame.classList.toggle("goes-on", children.length > 0);
      return row;
    }
    let last = row + 1;
    let slivers = 0;
    let sliverMatches = false;
    for (const child of children) {
      if (share(child) * this.pixels >= NARROWEST_PX) {
        last = Math.max(last, this.drawBranch(child, row + 1, left));
        left += share(child);
      } else {
        slivers += share(child);
        sliverMatches ||= this.matches?.[child] ?? false;
      }
    }
    if (slivers * this.pixels >= 1) {
      const rest = placed(el("div", sliverMatches ? "slivers match" : "slivers"), left, slivers);
      rest.title = "Calls too narrow to draw: zoom in, or reach them with the arrow keys";
      rest.style.top = `${(row + 1) * ROW_PX}px`;
      this.element.append(rest);
    }
    return last;
  }

  draw() {
    this.pixels = this.element.clientWidth;
    this.frames.clear();
    this.element.replaceChildren();
    let last = FEWEST_ROWS - 1;
    if (this.view.widths[this.zoomed] > 0) {
      const lineage = this.tree.lineage(this.zoomed);
      const ancestors = lineage.slice(1, lineage.indexOf(this.root) + 1).reverse();
      const skipped = ancestors.splice(1, Math.max(ancestors.length - MOST_ANCESTORS, 0));
      ancestors.forEach((node, row) => this.drawFrame(node, row, 0, 1).classList.add("ancestor"));
      if (skipped.length) this.frames.get(this.root)?.classList.add("goes-on");
      last = Math.max(last, this.drawBranch(this.zoomed, ancestors.length, 0));
    } else {
      fill(this.element, el("p", "note", "No slice here has time of this kind."));
    }
    this.element.style.height = `${(last + 1) * ROW_PX}px`;
    this.describe(null);
    this.onZoom();
  }
}
