// What a flame graph's widths, colours and figures mean.
import { el } from "./dom.js";
import { NO_VALUE, count, percent, signed, time } from "./format.js";
import { KIND } from "./tree.js";

/** @typedef {import("./flame_graph.js").FlameView} View */
/** @typedef {import("./tree.js").CallTree} Tree */
/** @typedef {"wall_ns" | "cpu_ns"} Metric */

// Changes that the comparison did not confirm stay this pale, so that noise never looks alarming.
const UNCONFIRMED_STRENGTH = 0.3;

/**
 * @param {string} label
 * @param {string} value
 */
function figure(label, value) {
  return el("span", "", `${label} `, el("b", "", value));
}

/**
 * @param {string} colour a class
 * @param {string} meaning
 */
function legendKey(colour, meaning) {
  return el("span", "key", el("i", `swatch ${colour}`), meaning);
}

/**
 * From 0 to 1, and the same for the same name.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 24) / 255;
}

/**
 * @param {HTMLElement} frame
 * @param {string} colour a class
 * @param {number} strength from 0 to 1
 */
function tint(frame, colour, strength) {
  frame.classList.add(colour);
  frame.style.setProperty("--strength", `${Math.round(strength * 100)}%`);
}

/**
 * @param {TreeSide} side
 * @param {number} node
 */
function cpuText({ wall_ns, cpu_ns, unseen_ns }, node) {
  if (!unseen_ns[node]) return time(cpu_ns[node]);
  return unseen_ns[node] >= wall_ns[node] ? "not known" : `at least ${time(cpu_ns[node])}`;
}

/**
 * One side's time.
 * @param {Tree} tree
 * @param {TreeSide} side
 * @param {Metric} metric
 * @returns {View}
 */
export function timeView(tree, side, metric) {
  const { kind, cpu_source } = tree.data;
  const widths = side[metric];
  const showsWaiting = metric === "wall_ns" && cpu_source !== null;
  return {
    widths,
    paint(frame, node) {
      const seen = side.wall_ns[node] - side.unseen_ns[node];
      if (kind[node] !== KIND.call || (showsWaiting && seen < side.wall_ns[node] / 2)) return;
      if (showsWaiting) tint(frame, "busy", Math.min(side.cpu_ns[node] / seen, 1));
      else tint(frame, "named", shadeOf(tree.label(node)));
      return undefined;
    },
    describe(node) {
      const isCall = kind[node] === KIND.call;
      const whole = widths[tree.threadOf(node)];
      return [
        figure("Wall", time(side.wall_ns[node])),
        cpu_source && figure("CPU", cpuText(side, node)),
        isCall &&
          figure(metric === "cpu_ns" ? "Self CPU" : "Self", time(tree.selfOf(widths, node))),
        isCall && figure("Finished calls", count(side.calls[node])),
        isCall && figure("Of its thread", whole ? percent(widths[node] / whole) : NO_VALUE),
      ];
    },
    legend: showsWaiting ? [el("span", "", "waiting", el("i", "swatch scale"), "on a CPU")] : [],
  };
}

/**
 * The change from the baseline to the test.
 * @param {Tree} tree
 * @param {Metric} metric
 * @param {Set<string | undefined>} confirmed the labels of the methods that really changed
 * @returns {View}
 */
export function differenceView(tree, metric, confirmed) {
  const sides = tree.data.sides;
  const [base, test] = sides.map((side) => side[metric]);
  const widths = tree.union(base, test);
  const selfChange = (/** @type {number} */ node) =>
    tree.selfOf(test, node) - tree.selfOf(base, node);
  // CPU time that a side mostly lacks would look like a change.
  const isUnseen = (/** @type {number} */ node) =>
    metric === "cpu_ns" && sides.some((side) => side.unseen_ns[node] > side.wall_ns[node] / 2);
  const fromTo = (/** @type {number} */ from, /** @type {number} */ to) =>
    `${time(from)} → ${time(to)} (${signed(to - from)})`;
  return {
    widths,
    paint(frame, node) {
      if (tree.data.kind[node] !== KIND.call || isUnseen(node)) return;
      const isConfirmed = confirmed.has(tree.label(node));
      const [own, total] = [selfChange(node), test[node] - base[node]];
      // A method answers for the waits that it makes, though they are slices of their own.
      const change = isConfirmed && Math.abs(own) < Math.abs(total) / 2 ? total : own;
      const share = Math.min((Math.abs(change) / widths[node]) * 4, 1);
      const strength = isConfirmed ? Math.sqrt(share) : share * UNCONFIRMED_STRENGTH;
      tint(frame, change > 0 ? "slower" : "faster", strength);
      return isConfirmed ? signed(change) : undefined;
    },
    describe(node) {
      const isCall = tree.data.kind[node] === KIND.call;
      const calls = sides.map((side) => count(side.calls[node]));
      if (isUnseen(node)) {
        return [figure("CPU", sides.map((side) => cpuText(side, node)).join(" → "))];
      }
      return [
        figure(metric === "cpu_ns" ? "CPU" : "Wall", fromTo(base[node], test[node])),
        isCall && figure("Self", fromTo(tree.selfOf(base, node), tree.selfOf(test, node))),
        isCall && figure("Calls", calls.join(" → ")),
      ];
    },
    legend: [
      legendKey("slower", "slower"),
      legendKey("faster", "faster"),
      el("span", "", "pale: not a confirmed change"),
    ],
  };
}
