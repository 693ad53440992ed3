// The side panel: what is selected, or else the model.

import { button, byId, counted, fill, html, rounded, svg } from "page/dom.js";
import { facts, opItems, readers, root, state, writers } from "page/model.js";

/** @import { Child } from "page/dom.js" */
/** @import { Item } from "page/model.js" */

const MOST_LISTED = 60;

/** @type {[string, string][]} */
const KEYS = [
  ["Click", "Select, unfold, or fold by its title"],
  ["Drag, wheel", "Pan"],
  ["Ctrl+wheel, + −", "Zoom"],
  ["0", "Fit"],
  ["↑ ↓", "Previous and next box"],
  ["→ ←", "Unfold and fold"],
  ["Shift+arrows", "Pan"],
  ["/", "Search"],
  ["i, o", "Cut from a box's input, or at its result"],
  ["n, p", "Next and previous finding"],
  ["Esc", "Back to this"],
];

/** Rows with no value are left out. @param {[string, Child][]} rows */
function table(rows) {
  return html(
    "dl",
    "",
    ...rows.flatMap(([name, value]) =>
      value ? [html("dt", "", name), html("dd", "", value)] : [],
    ),
  );
}

/** @template T @param {string} title @param {T[]} items @param {(item: T) => Child} draw */
function section(title, items, draw) {
  const more =
    items.length > MOST_LISTED && html("p", "faint", `and ${items.length - MOST_LISTED} more`);
  return (
    items.length > 0 &&
    html("div", "", html("h3", "", title), ...items.slice(0, MOST_LISTED).map(draw), more)
  );
}

/** @param {Tensor | Weight} tensor */
function typeOf({ type, shape }) {
  return type ? `${type} ${shape}` : "";
}

/** @param {Item} item @returns {[string, Child][]} */
function costRows({ params, macs, hasOpenSizes }) {
  const known = macs > 0 && rounded(macs);
  return [
    ["Parameters", params > 0 && params.toLocaleString("en")],
    ["Multiply-adds", hasOpenSizes ? (known ? `over ${known}` : "open sizes") : known],
  ];
}

/** @param {number} tensor @param {string} inputs @param {string} outputs */
function endButtons(tensor, inputs, outputs) {
  if (!facts.tensors[tensor].word) return [];
  return /** @type {const} */ (["inputs", "outputs"]).map((side) => {
    const element = button(
      "small",
      () => state.toggleEnd(side, tensor),
      side === "inputs" ? inputs : outputs,
    );
    element.title = `Make it one of the ${side} of a cut`;
    element.ariaPressed = `${state.ends[side].has(tensor)}`;
    return element;
  });
}

/** @param {number} tensor */
function tensorLine(tensor, slot = "") {
  const name = button("link", () => state.goToTensor(tensor), facts.tensors[tensor].name);
  const label = /^\d*$/.test(slot) ? "" : `${slot} `;
  const text = html(
    "p",
    "",
    label,
    name,
    " ",
    html("span", "faint whole", typeOf(facts.tensors[tensor])),
  );
  return html("div", "line", text, ...endButtons(tensor, "in", "out"));
}

/** @param {number} op */
function opLine(op) {
  return html(
    "p",
    "",
    button("link", () => state.goTo(opItems[op]), facts.ops[op].title),
  );
}

/** @param {Spread} spread */
function drawSpread({ least, most, not_finite, histogram }) {
  const highest = Math.max(...histogram, 1);
  const bars = histogram.map((count, x) => {
    const height = count && Math.max(count / highest, 0.04);
    return svg("rect", { x, y: 1 - height, width: 0.85, height });
  });
  const [low, high] = [least, most].map(
    (value) => `${Number.isInteger(value) ? value : Number(value.toPrecision(4))}`,
  );
  return [
    svg(
      "svg",
      { class: "histogram", viewBox: `0 0 ${histogram.length} 1`, preserveAspectRatio: "none" },
      ...bars,
    ),
    html("div", "line faint range", html("span", "", low), html("span", "", high)),
    not_finite > 0 && html("p", "error", `Infinite or NaN: ${counted(not_finite, "element")}`),
  ];
}

/** @param {Weight} weight */
function drawWeight(weight) {
  const name = html("p", "", weight.name, " ", html("span", "faint whole", typeOf(weight)));
  return html(
    "div",
    "",
    name,
    weight.key && html("p", "faint", weight.key),
    ...(weight.spread ? drawSpread(weight.spread) : []),
  );
}

/** @param {Mark} mark */
export function markText({ kind, label, message }) {
  return [html("b", kind, `${label} `), message];
}

/** @param {Item} item */
function marksOn(item) {
  return section("Found here", [...item.marks], (mark) =>
    html("p", "", ...markText(mark), mark.advice && html("span", "faint", ` → ${mark.advice}`)),
  );
}

/** @param {Item} item @param {Op} op */
function aboutOp(item, op) {
  const { texts } = facts;
  const attrs = op.attrs.flatMap((name, index) =>
    index % 2 ? [] : [/** @type {[string, string]} */ ([texts[name], texts[op.attrs[index + 1]]])],
  );
  return [
    html("h2", "", op.title),
    table([
      ["Type", op.type !== op.title && op.type],
      ["Place", `op ${op.place[1]} of block ${op.place[0]}`],
      ["Scope", op.scope !== undefined && texts[op.scope]],
      ["With", op.absorbed !== undefined && texts[op.absorbed]],
      ...costRows(item),
    ]),
    marksOn(item),
    section(
      "Inputs",
      [...new Map(op.inputs.map(([tensor, , slot]) => [tensor, slot]))].filter(
        ([tensor]) => tensor >= 0,
      ),
      ([tensor, slot]) => tensorLine(tensor, texts[slot]),
    ),
    section("Results", op.outputs, (tensor) => tensorLine(tensor)),
    section("Weights", op.weights, (weight) => drawWeight(facts.weights[weight])),
    section("Made by", op.line === undefined ? [] : [op.line], (line) =>
      html("pre", "", texts[line]),
    ),
    section("Attributes", attrs.length ? [attrs] : [], table),
  ];
}

/** @param {number} tensor */
function aboutTensor(tensor) {
  return [
    html("h2", "", facts.tensors[tensor].name),
    html("p", "faint", typeOf(facts.tensors[tensor])),
    html(
      "p",
      "",
      ...endButtons(tensor, "Cut from here", "Cut up to here").flatMap((one) => [one, " "]),
    ),
    section("Written by", writers[tensor] < 0 ? [] : [writers[tensor]], opLine),
    section("Read by", readers[tensor], opLine),
  ];
}

/** @param {Item} fold */
function aboutFold(fold) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { type } of facts.ops.slice(fold.first, fold.end))
    counts.set(type, (counts.get(type) ?? 0) + 1);
  const rows = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_LISTED);
  const isModel = fold === root;
  return [
    html("h2", "", isModel ? "The model" : fold.title),
    table([["Ops", (fold.end - fold.first).toLocaleString("en")], ...costRows(fold)]),
    ...(isModel ? facts.notes.map((note) => html("p", "faint", note)) : [marksOn(fold)]),
    section("Inputs", fold.tensors("inputs"), (tensor) => tensorLine(tensor)),
    section("Results", fold.tensors("outputs"), (tensor) => tensorLine(tensor)),
    isModel && section("Keys", [KEYS], table),
    section("By type", [rows], (all) => table(all.map(([type, count]) => [type, `${count}`]))),
  ];
}

export function drawDetails() {
  const { item = root, tensor } = state;
  fill(
    byId("details"),
    tensor !== undefined ? aboutTensor(tensor) : item.op ? aboutOp(item, item.op) : aboutFold(item),
  );
}
