// The facts, with the indexes that the page needs.

import { byId } from "page/dom.js";

/** @type {Facts} */
export const facts = JSON.parse(byId("facts").textContent ?? "");

/** For each tensor, the op that writes it, or -1. */
export const writers = facts.tensors.map(() => -1);
/** For each tensor, the ops that read it. @type {number[][]} */
export const readers = facts.tensors.map(() => []);
/** For each op, each tensor that it passes on and the op that reads it. @type {[number, number][][]} */
export const passedOn = facts.ops.map(() => []);
/** For each weight, the ops that read it. @type {number[][]} */
export const weightReaders = facts.weights.map(() => []);

facts.ops.forEach((op, index) => {
  for (const tensor of op.outputs) writers[tensor] = index;
  for (const weight of op.weights) weightReaders[weight].push(index);
  for (const [tensor, from] of op.inputs) {
    if (from >= 0) passedOn[from].push([tensor, index]);
    if (tensor < 0) continue;
    readers[tensor].push(index);
    if (writers[tensor] < 0) writers[tensor] = from;
  }
});

// An op's data comes first, and not a statistic or a size that its file happens to list before it.
facts.ops.forEach((op, index) => {
  const read = [...passedOn[index].map(([tensor]) => tensor), ...op.leaving];
  const own = read.filter((tensor) => tensor >= 0).sort((a, b) => a - b);
  const unpacked = own.filter((tensor) => !facts.tensors[tensor].is_argument);
  op.outputs = [...new Set([...unpacked, ...op.outputs])];
  /** @param {Op["inputs"][number]} input */
  const rank = ([, , slot]) => (["X", "Input", "x"].includes(facts.texts[slot]) ? 0 : 1);
  op.inputs.sort((a, b) => rank(a) - rank(b));
});

/** An op, or a fold of the ops from `first` to before `end`. */
export class Item {
  /** @type {Item[]} */
  parts = [];
  /** Of the ops inside. @type {Set<Mark>} */
  marks = new Set();
  params = 0;
  macs = 0;
  hasOpenSizes = false;

  /** @param {Fold | number} source @param {Item | undefined} parent */
  constructor(source, parent) {
    this.parent = parent;
    /** @type {number} */
    this.first = opItems.length;
    this.op = typeof source === "number" ? facts.ops[source] : undefined;
    this.title = typeof source === "number" ? facts.ops[source].title : source.title;
    this.wasOpen = typeof source !== "number" && source.is_open;
    this.isOpen = this.wasOpen;
    if (typeof source !== "number") this.parts = source.parts.map((part) => new Item(part, this));
    else opItems.push(this);
    /** @type {number} */
    this.end = opItems.length;
    this.#count();
  }

  /** A weight counts for the first op that reads it. */
  #count() {
    for (const weight of this.op?.weights ?? []) {
      if (weightReaders[weight][0] === this.first) this.params += facts.weights[weight].count;
    }
    this.macs = Math.max(this.op?.macs ?? 0, 0);
    this.hasOpenSizes = (this.op?.macs ?? 0) < 0;
    for (const part of this.parts) {
      this.params += part.params;
      this.macs += part.macs;
      this.hasOpenSizes ||= part.hasOpenSizes;
    }
  }

  /** @param {number} op */
  holds(op) {
    return this.first <= op && op < this.end;
  }

  /** The tensors that come into it, or that it gives. @param {"inputs" | "outputs"} side */
  tensors(side) {
    if (this.op && side === "outputs") return this.op.outputs;
    const crossing = facts.ops
      .slice(this.first, this.end)
      .flatMap((op, step) =>
        side === "inputs"
          ? op.inputs
          : [...passedOn[this.first + step], ...op.leaving.map((tensor) => [tensor, -1])],
      );
    const tensors = crossing.filter(([tensor, other]) => tensor >= 0 && !this.holds(other));
    return [...new Set(tensors.map(([tensor]) => tensor))];
  }

  /** Itself and the folds around it, innermost first. @returns {Item[]} */
  lineage() {
    return [this, ...(this.parent?.lineage() ?? [])];
  }

  /** In order, with each open fold before its parts. @returns {Item[]} */
  shownInside() {
    return this.isOpen ? this.parts.flatMap((part) => [part, ...part.shownInside()]) : [];
  }
}

/** @type {Item[]} */
export const opItems = [];
export const root = new Item(facts.root, undefined);

for (const mark of facts.lists.flatMap((list) => list.marks)) {
  for (const item of mark.ops.flatMap((op) => opItems[op].lineage())) item.marks.add(mark);
}

/** What the user has picked. Each part of the page draws itself again on "change". */
class State extends EventTarget {
  /** @type {Item | undefined} */
  item;
  /** @type {number | undefined} */
  tensor;
  /** @type {"" | "params" | "macs"} */
  colour = "";
  /** The tensors at which to cut. */
  ends = {
    inputs: new Set(/** @type {number[]} */ ([])),
    outputs: new Set(/** @type {number[]} */ ([])),
  };

  /** `anchor` keeps its place on the screen, and `focus` is brought into sight.
   * @param {{anchor?: Item, focus?: Item}} view */
  changed(view = {}) {
    this.dispatchEvent(new CustomEvent("change", { detail: view }));
  }

  /** @param {Item | undefined} item @param {number} [tensor] */
  select(item, tensor) {
    this.item = item;
    this.tensor = tensor;
    this.changed();
  }

  /** Selects it, and unfolds all around it. @param {Item} item @param {number} [tensor] */
  goTo(item, tensor) {
    for (const fold of item.lineage().slice(1)) fold.isOpen = true;
    this.item = item;
    this.tensor = tensor;
    this.changed({ focus: item });
  }

  /** @param {number} tensor */
  goToTensor(tensor) {
    this.goTo(opItems[writers[tensor] >= 0 ? writers[tensor] : readers[tensor][0]], tensor);
  }

  /** @param {Item} fold */
  toggle(fold) {
    fold.isOpen = !fold.isOpen;
    this.item = fold;
    this.tensor = undefined;
    this.changed({ anchor: fold });
  }

  /** @param {"inputs" | "outputs"} side @param {number} tensor */
  toggleEnd(side, tensor) {
    if (!facts.tensors[tensor]?.word) return;
    if (!this.ends[side].delete(tensor)) this.ends[side].add(tensor);
    this.changed();
  }

  /** @param {(state: {anchor?: Item, focus?: Item}) => void} draw */
  onChange(draw) {
    this.addEventListener("change", (event) => draw(/** @type {CustomEvent} */ (event).detail));
  }
}

export const state = new State();
