// Finds the way around the merged call tree that src/report/html.c wrote.
import { printable } from "./dom.js";

// A long name loses its middle to fit the file, but keeps at least this much of each end.
const KEPT_ENDS = 48;

// vv_node_kind
export const KIND = { root: 0, process: 1, thread: 2, call: 3, pruned: 4 };

export class CallTree {
  /** @param {TreeData} data */
  constructor(data) {
    this.data = data;
    this.names = new Set(data.names);
    this.size = data.parent.length;
    /** @type {number[][]} */
    this.children = data.parent.map(() => []);
    for (let node = 1; node < this.size; node++) this.children[data.parent[node]].push(node);
  }

  /** For a report that comes without its calls. */
  static empty() {
    const columns = { names: [], parent: [], name: [], kind: [], is_main: [], sides: [] };
    return new CallTree({ pruned_paths: 0, cpu_source: null, ...columns });
  }

  /** @param {number} node */
  label(node) {
    const { kind, name, names } = this.data;
    if (kind[node] === KIND.root) return "All threads";
    return kind[node] === KIND.pruned ? "(smaller paths, pruned)" : names[name[node]];
  }

  /**
   * The node, then its ancestors as far as the root.
   * @param {number} node
   */
  lineage(node) {
    const nodes = [];
    for (let at = node; at >= 0; at = this.data.parent[at]) nodes.push(at);
    return nodes;
  }

  /** @param {number} node */
  threadOf(node) {
    return this.lineage(node).find((each) => this.data.kind[each] === KIND.thread) ?? 0;
  }

  threads() {
    return [...this.data.kind.keys()].filter((node) => this.data.kind[node] === KIND.thread);
  }

  /**
   * @param {number[]} totals by node
   * @param {number} node
   */
  selfOf(totals, node) {
    const inside = this.children[node].reduce((sum, child) => sum + totals[child], 0);
    return Math.max(totals[node] - inside, 0);
  }

  /**
   * Widths in which the paths of both sides have room.
   * @param {number[]} base
   * @param {number[]} test
   */
  union(base, test) {
    const widths = base.map((_, node) =>
      Math.max(this.selfOf(base, node), this.selfOf(test, node)),
    );
    for (let node = this.size - 1; node > 0; node--) widths[this.data.parent[node]] += widths[node];
    return widths;
  }

  /**
   * The label of the calls with this name, if there are any. Either may have been shortened, and
   * labels spell out the stray bytes that JSON replaces.
   * @param {string} name
   */
  labelFor(name) {
    const text = printable(name);
    if (this.names.has(text)) return text;
    const isLong = text.length > 3 * KEPT_ENDS;
    const end = text.endsWith("...") ? "" : text.slice(-KEPT_ENDS);
    const pieces = (isLong ? `${text.slice(0, KEPT_ENDS)}...${end}` : text).split(/\.{3,}|\ufffd/);
    if (pieces.length === 1) return undefined;
    return this.data.names.find((each) => each.startsWith(pieces[0]) && holdsInOrder(each, pieces));
  }

  /**
   * By node, whether it is a call with this label.
   * @param {string | undefined} label
   */
  named(label) {
    return this.data.kind.map((kind, node) => kind === KIND.call && this.label(node) === label);
  }

  /**
   * The calls whose names hold the text, in any case. "*" stands for any text.
   * @param {string} text
   */
  search(text) {
    const pieces = text.toLowerCase().split("*");
    const holds = this.data.names.map((name) => holdsInOrder(name.toLowerCase(), pieces));
    return this.data.name.map((name, node) => holds[name] && this.data.kind[node] === KIND.call);
  }

  /**
   * The matches under a node that are not inside another, so that no time counts twice.
   * @param {boolean[]} matches by node
   * @param {number} root
   */
  outermost(matches, root) {
    const found = [];
    for (const pending = [root]; pending.length;) {
      const node = /** @type {number} */ (pending.pop());
      if (matches[node]) found.push(node);
      else for (const child of this.children[node]) pending.push(child);
    }
    return found;
  }
}

/**
 * @param {string} text
 * @param {string[]} pieces
 */
function holdsInOrder(text, pieces) {
  let from = 0;
  return pieces.every((piece) => {
    const at = text.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}
