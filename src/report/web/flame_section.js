// The flame graph with its controls: thread, kind of time, view and search.
import { button, choice, el, fill, section } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { counted, percent, time } from "./format.js";
import { KIND } from "./tree.js";

/** @typedef {import("./flame_views.js").Metric} FlameMetric */

/**
 * @typedef {object} FlameMode
 * @property {string} title
 * @property {(metric: FlameMetric) => import("./flame_graph.js").FlameView} view
 */

const KEYS =
  "Click to zoom, or use the arrow keys, Enter to zoom in, Backspace out and Esc to reset.";
// The call that a report or a link is about is shown wide enough to read.
const LEAST_FIRST_SHARE = 0.08;

class FlamePanel {
  /**
   * @param {import("./tree.js").CallTree} tree
   * @param {FlameMode[]} modes
   * @param {number} thread
   */
  constructor(tree, modes, thread) {
    this.tree = tree;
    this.modes = modes;
    this.mode = 0;
    /** @type {FlameMetric} */
    this.metric = "wall_ns";
    this.graph = new FlameGraph(tree, modes[0].view(this.metric), thread);
    this.threads = this.threadList();
    this.threads.value = `${thread}`;
    this.threads.addEventListener("change", () => this.showThread(Number(this.threads.value)));
    this.search = el("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search calls",
    });
    this.search.addEventListener("input", () => this.highlight());
    this.search.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.nextMatch(shiftKey ? -1 : 1);
    });
    this.found = el("span", { class: "found", role: "status" });
    this.legend = el("span", "legend", ...this.graph.view.legend);
    this.reset = button("", () => this.graph.zoom(this.graph.root), "Reset zoom");
    this.graph.onZoom = () => {
      this.reset.ariaDisabled = `${this.graph.zoomed === this.graph.root}`;
    };
    const titles = modes.map(({ title }) => title);
    this.modeChoice = choice("View", titles, (index) => this.showView(index, this.metric));
    this.metricChoice = choice("Time", ["Wall", "CPU"], (index) =>
      this.showView(this.mode, index ? "cpu_ns" : "wall_ns"),
    );
  }

  // Heaviest first, under their processes.
  threadList() {
    const { tree } = this;
    const { kind, is_main, sides } = tree.data;
    const heaviest = (/** @type {number} */ parent) =>
      tree.children[parent]
        .filter((node) => kind[node] !== KIND.pruned)
        .sort((a, b) => is_main[b] - is_main[a] || sides[0].wall_ns[b] - sides[0].wall_ns[a]);
    const option = (/** @type {number} */ node) => {
      const isUnmarked = is_main[node] && !tree.label(node).startsWith("main");
      return el("option", { value: `${node}` }, isUnmarked ? "main: " : null, tree.label(node));
    };
    const list = el("select", { "aria-label": "Thread" }, option(0));
    for (const node of heaviest(0)) {
      const group = kind[node] === KIND.process && el("optgroup", { label: tree.label(node) });
      if (group) for (const thread of heaviest(node)) group.append(option(thread));
      list.append(group || option(node));
    }
    return list;
  }

  /** @param {number} thread */
  showThread(thread) {
    this.threads.value = `${thread}`;
    this.graph.root = this.graph.zoomed = this.graph.cursor = thread;
    this.highlight();
  }

  /**
   * @param {number} mode
   * @param {FlameMetric} metric
   */
  showView(mode, metric) {
    this.mode = mode;
    this.metric = metric;
    this.graph.show(this.modes[mode].view(metric));
    fill(this.legend, ...this.graph.view.legend);
    if (this.search.value) this.highlight();
  }

  /**
   * Widest first.
   * @param {number} root
   */
  matchesUnder(root) {
    const { matches, view } = this.graph;
    const nodes = matches ? this.tree.outermost(matches, root) : [];
    return nodes
      .filter((node) => view.widths[node])
      .sort((a, b) => view.widths[b] - view.widths[a]);
  }

  highlight() {
    const { graph } = this;
    const text = this.search.value.trim();
    graph.matches = text ? this.tree.search(text) : null;
    graph.draw();
    const nodes = this.matchesUnder(graph.root);
    const sum = nodes.reduce((total, node) => total + graph.view.widths[node], 0);
    if (!text) {
      fill(this.found);
    } else if (nodes.length) {
      const share = percent(sum / graph.view.widths[graph.root]);
      fill(this.found, `${counted(nodes.length, "path")}, ${time(sum)} (${share})`);
    } else {
      fill(this.found, this.matchesUnder(0).length ? "Only on other threads" : "No match");
    }
  }

  /** @param {number} step */
  nextMatch(step) {
    const { graph } = this;
    if (!this.matchesUnder(graph.root).length) {
      const [elsewhere] = this.matchesUnder(0);
      if (elsewhere === undefined) return;
      this.showThread(this.tree.threadOf(elsewhere));
    }
    const nodes = this.matchesUnder(graph.root);
    const at = nodes.indexOf(graph.cursor);
    graph.reveal(nodes[at < 0 ? 0 : (at + step + nodes.length) % nodes.length]);
  }

  /**
   * Leaves the present view only if the name does not show in it.
   * @param {string} name
   */
  find(name) {
    const { graph, tree } = this;
    const label = tree.labelFor(name);
    const under = (/** @type {number} */ root) =>
      tree.outermost(tree.named(label), root).filter((node) => graph.view.widths[node]);
    for (const other of [this.metricChoice.firstChild, ...this.modeChoice.children]) {
      if (!under(0).length) /** @type {HTMLElement} */ (other).click();
    }
    const nodes = under(graph.root).length ? under(graph.root) : under(0);
    const [widest] = nodes.sort((a, b) => graph.view.widths[b] - graph.view.widths[a]);
    this.search.value = label ?? "";
    this.showThread(widest && graph.root ? tree.threadOf(widest) : graph.root);
    if (!widest) return;
    graph.approach(widest, LEAST_FIRST_SHARE);
    graph.draw();
  }
}

/** @param {TreeData} data */
function flameNotes({ pruned_paths, cpu_source }) {
  const pruned =
    `To keep this file small, at least ${counted(pruned_paths, "call path")} with little time were ` +
    "pruned. Their time still counts, in the frames named “smaller paths”, but a search misses them.";
  return [
    pruned_paths > 0 && el("p", "note", pruned),
    cpu_source === "thread_clock" && el("p", "note", "CPU time is the events’ own thread clock."),
    !cpu_source &&
      el("p", "note", "There is no CPU view, as no scheduling data covers the slices."),
  ];
}

/** @type {AbortController | undefined} */
let pageListeners;

/**
 * The dashboard draws one graph after another, and only the latest listens.
 * @param {FlamePanel} panel
 * @param {HTMLElement} whole
 */
function listenToPage(panel, whole) {
  pageListeners?.abort();
  const { signal } = (pageListeners = new AbortController());
  const find = (/** @type {Event} */ event) => {
    panel.find(/** @type {CustomEvent<string>} */ (event).detail);
    whole.scrollIntoView();
    panel.graph.element.focus({ preventScroll: true });
  };
  const search = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || !whole.isConnected) return;
    event.preventDefault();
    panel.search.focus();
  };
  document.addEventListener("find-slice", find, { signal });
  document.addEventListener("keydown", search, { signal });
}

/**
 * @param {string} title
 * @param {import("./tree.js").CallTree} tree
 * @param {FlameMode[]} modes
 * @param {number} start the thread or the call to begin at, or 0 for all threads
 */
export function flameSection(title, tree, modes, start) {
  if (!modes.length || !tree.data.sides.some((side) => side.wall_ns[0])) return null;
  const panel = new FlamePanel(tree, modes, tree.threadOf(start));
  const { graph, search } = panel;
  graph.approach(start, LEAST_FIRST_SHARE);
  const controls = el(
    "div",
    "controls",
    panel.threads,
    modes.length > 1 && panel.modeChoice,
    tree.data.cpu_source && panel.metricChoice,
    el("span", "search", panel.found, search),
    panel.reset,
  );
  const keys = el("span", { id: "flame-keys" }, KEYS);
  const footer = el("div", "flame-foot", panel.legend, keys);
  const card = el("div", "card", controls, graph.details, graph.element, footer);
  const whole = section("Flame graph", title, card, ...flameNotes(tree.data));
  listenToPage(panel, whole);
  return whole;
}
