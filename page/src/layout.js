// Where things go. Each open fold is laid out on its own, so a click costs only the folds around it.

import { counted, rounded } from "page/dom.js";
import { facts, passedOn } from "page/model.js";

/** @import { Item } from "page/model.js" */
/** @typedef {{from: string, to: string, tensors: number[]}} Link */
/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {object} Plan The inside of an open fold. Each place is that of a top left corner.
 * @property {number} width
 * @property {number} height
 * @property {DagreBox[]} parts
 * @property {(DagreBox & {tensors: number[], text: string})[]} ends Tensors that enter or leave.
 * @property {{points: Point[], tensors: number[], lines: string[], label: Point}[]} wires
 */

export const LINE = 14;
export const HEAD = 26;
const LETTER = 6.7;
const TITLE_LETTER = 7.3;
const MARGIN = 14;
const MOST_ENDS = 5;
const MOST_WEIGHT_LINES = 2;
const MOST_LABELLED_WIRES = 90;

/** With its middle left out. @param {string} text @param {number} most */
export function clipped(text, most) {
  if (text.length <= most) return text;
  const front = Math.floor(most / 3);
  return `${text.slice(0, front)}…${text.slice(front + 1 - most)}`;
}

/** A character of East Asia is two wide. @param {string} text */
function columns(text) {
  return text.length + (text.match(/[\u2e80-\uffef]/g)?.length ?? 0);
}

/** @param {string[]} lines */
function widthOf(lines) {
  return Math.max(0, ...lines.map(columns)) * LETTER;
}

/** The title of its box, and the lines below that. @param {Item} item */
export function linesOf(item) {
  const title = clipped(item.title, 44);
  if (!item.op) {
    const size = counted(item.end - item.first, "op");
    return [
      `${item.isOpen ? "▾" : "▸"} ${title}`,
      item.params ? `${size}, ${rounded(item.params)} parameters` : size,
    ];
  }
  const weights = item.op.weights.map((index) => facts.weights[index]);
  const lines = weights.map(({ name, shape }) => `${clipped(name, 24)} [${shape ?? ""}]`);
  if (lines.length > MOST_WEIGHT_LINES)
    lines.splice(1, Infinity, `and ${lines.length - 1} more weights`);
  return [title, ...lines];
}

/** @param {number[]} tensors */
function labelOf(tensors) {
  if (tensors.length === 0) return [];
  const { name, shape } = facts.tensors[tensors[0]];
  const more = tensors.length > 1 ? `and ${tensors.length - 1} more` : "";
  return [clipped(name, 26), shape ?? "", more].filter(Boolean);
}

/** @type {Map<Item, Link[]>} */
const links = new Map();

/** Between its parts, which go by their positions, and its ends, "in N" and "out N". @param {Item} fold */
function linksIn(fold) {
  /** @type {Map<string, {from: string, to: string, tensors: Set<number>}>} */
  const found = new Map();
  /** @param {string} from @param {string} to @param {number} tensor */
  const add = (from, to, tensor) => {
    const link = found.get(`${from}>${to}`) ?? { from, to, tensors: new Set() };
    if (tensor >= 0) link.tensors.add(tensor);
    if (from !== to) found.set(`${from}>${to}`, link);
  };
  /** @type {Record<string, Map<number, number>>} */
  const ends = { in: new Map(), out: new Map() };
  /** @param {string} side @param {number} tensor */
  const end = (side, tensor) => {
    if (!ends[side].has(tensor)) ends[side].set(tensor, Math.min(ends[side].size, MOST_ENDS - 1));
    return `${side} ${ends[side].get(tensor)}`;
  };
  fold.parts.forEach((part, position) => {
    for (let index = part.first; index < part.end; index++) {
      for (const [tensor, from] of facts.ops[index].inputs) {
        if (part.holds(from) || (tensor < 0 && !fold.holds(from))) continue;
        const source = fold.parts.findIndex((other) => other.holds(from));
        add(source < 0 ? end("in", tensor) : `${source}`, `${position}`, tensor);
      }
      const leaving = passedOn[index].filter(([tensor, to]) => tensor >= 0 && !fold.holds(to));
      for (const tensor of [...leaving.map(([tensor]) => tensor), ...facts.ops[index].leaving]) {
        add(`${position}`, end("out", tensor), tensor);
      }
    }
  });
  const all = [...found.values()].map((link) => ({ ...link, tensors: [...link.tensors] }));
  // A lone wire into the first part, or out of the last, is plain from the one outside the fold.
  /** @param {Link[]} crossing @param {number} position */
  const plain = (crossing, position) =>
    fold.parent &&
    crossing.length === 1 &&
    [crossing[0].from, crossing[0].to].includes(`${position}`)
      ? crossing
      : [];
  const hidden = [
    ...plain(
      all.filter((link) => link.from.startsWith("in")),
      0,
    ),
    ...plain(
      all.filter((link) => link.to.startsWith("out")),
      fold.parts.length - 1,
    ),
  ];
  return all.filter((link) => !hidden.includes(link));
}

/** @type {Map<Item, {sizes: string, plan: Plan}>} */
const plans = new Map();

/** @param {Item} item @returns {{width: number, height: number}} */
export function sizeOf(item) {
  const [title, ...lines] = linesOf(item);
  const titleWidth = columns(title) * TITLE_LETTER;
  if (!item.isOpen) {
    return {
      width: Math.max(titleWidth, widthOf(lines)) + 24,
      height: (lines.length + 1) * LINE + 14,
    };
  }
  const plan = planOf(item);
  return { width: Math.max(plan.width, titleWidth + 24), height: plan.height + HEAD };
}

/** @param {Item} fold */
export function planOf(fold) {
  const sizes = fold.parts.map(sizeOf);
  const known = plans.get(fold);
  if (known?.sizes === JSON.stringify(sizes)) return known.plan;
  const between = links.get(fold) ?? linksIn(fold);
  links.set(fold, between);
  const plan = laidOut(sizes, between);
  plans.set(fold, { sizes: JSON.stringify(sizes), plan });
  return plan;
}

/** @param {{width: number, height: number}[]} sizes @param {Link[]} between @returns {Plan} */
function laidOut(sizes, between) {
  const isDense = between.length > MOST_LABELLED_WIRES;
  const graph = new dagre.graphlib.Graph();
  const ranker = isDense ? "longest-path" : "network-simplex";
  graph.setGraph({
    ranksep: 16,
    nodesep: 24,
    edgesep: 12,
    marginx: MARGIN,
    marginy: MARGIN,
    ranker,
  });
  for (const [position, size] of sizes.entries()) graph.setNode(`${position}`, { ...size });
  /** @type {Map<string, number[]>} */
  const ends = new Map();
  const lines = between.map(({ from, to, tensors }) => {
    const end = [from, to].find((name) => name.includes(" "));
    if (end) ends.set(end, [...new Set([...(ends.get(end) ?? []), ...tensors])]);
    const label = end || isDense ? [] : labelOf(tensors);
    graph.setEdge(from, to, {
      width: widthOf(label),
      height: Math.max(label.length * 13, 6),
      labelpos: "r",
      labeloffset: 6,
    });
    return label;
  });
  const texts = [...ends.values()].map((tensors) => labelOf(tensors).join(" "));
  for (const [index, name] of [...ends.keys()].entries()) {
    graph.setNode(name, { width: widthOf([texts[index]]) + 16, height: 20 });
  }
  dagre.layout(graph);
  /** @param {DagreBox} box */
  const cornered = ({ x, y, width, height }) => ({
    x: x - width / 2,
    y: y - height / 2,
    width,
    height,
  });
  return {
    ...graph.graph(),
    parts: sizes.map((_, position) => cornered(graph.node(`${position}`))),
    ends: [...ends].map(([name, tensors], index) => ({
      ...cornered(graph.node(name)),
      tensors,
      text: texts[index],
    })),
    wires: between.map(({ from, to, tensors }, index) => {
      const edge = graph.edge(from, to);
      return { points: edge.points, tensors, lines: lines[index], label: cornered(edge) };
    }),
  };
}
