// Finding an op, a tensor, a weight or a fold by a part of its name.

import { button, byId, fill, html } from "page/dom.js";
import { facts, opItems, root, state, weightReaders } from "page/model.js";

/** @import { Item } from "page/model.js" */
/** @typedef {{name: string, remark: string, also?: string, go: () => void}} Entry */

const MOST_SHOWN = 100;
const input = byId("search");
const list = byId("matches");

/** @param {Item} item @returns {Item[]} */
function foldsIn(item) {
  return item.parts.flatMap((part) => (part.op ? [] : [part, ...foldsIn(part)]));
}

/** @returns {Entry[]} */
function allEntries() {
  return [
    ...facts.ops.map((op, index) => ({
      name: op.title,
      remark: `op ${op.place[1]}${op.place[0] ? ` of block ${op.place[0]}` : ""}, ${op.type}`,
      also: [op.absorbed, op.scope]
        .map((text) => (text === undefined ? "" : `/${facts.texts[text]}/`))
        .join(" "),
      go: () => state.goTo(opItems[index]),
    })),
    ...facts.tensors.map(({ name, shape }, index) => ({
      name,
      remark: `tensor ${shape ?? ""}`,
      go: () => state.goToTensor(index),
    })),
    ...facts.weights.map(({ name, shape, key }, index) => ({
      name,
      also: key,
      remark: `weight ${shape ?? ""}`,
      go: () => state.goTo(opItems[weightReaders[index][0]]),
    })),
    ...foldsIn(root).map((fold) => ({
      name: fold.title,
      remark: "fold",
      go: () => state.goTo(fold),
    })),
  ];
}

/** @type {Entry[] | undefined} */
let entries;
let current = 0;

function rows() {
  return [...list.querySelectorAll("button")];
}

/** @param {number} index */
function highlight(index) {
  const all = rows();
  all[current]?.classList.remove("current");
  current = Math.min(Math.max(index, 0), all.length - 1);
  all[current]?.classList.add("current");
  all[current]?.scrollIntoView({ block: "nearest" });
}

/** The whole name first, then a part of it, and then a part of what else is known of it. */
function search() {
  const query = input.value.trim().toLowerCase();
  list.hidden = !query;
  if (!query) return;
  entries ??= allEntries();
  /** @type {Entry[][]} */
  const ranks = [[], [], []];
  for (const entry of entries) {
    const name = entry.name.toLowerCase();
    const rest = `${entry.remark} ${entry.also ?? ""}`.toLowerCase();
    const rank = name === query ? 0 : name.includes(query) ? 1 : rest.includes(query) ? 2 : -1;
    ranks[rank]?.push(entry);
  }
  const found = ranks.flat();
  const left = found.length - MOST_SHOWN;
  fill(list, [
    ...found.slice(0, MOST_SHOWN).map(({ name, remark, go }) =>
      button(
        "row",
        () => {
          byId("canvas").focus();
          go();
        },
        name,
        html("span", "faint", ` ${remark}`),
      ),
    ),
    left > 0 && html("p", "faint unplaced", `and ${left.toLocaleString("en")} more`),
    found.length === 0 && html("p", "faint unplaced", "Nothing has that name."),
  ]);
  highlight(0);
}

input.addEventListener("input", search);
input.addEventListener("focus", search);
input.addEventListener("blur", () => {
  list.hidden = true;
});
// So that a click on a match does not blur the field first.
list.addEventListener("mousedown", (event) => event.preventDefault());
input.addEventListener("keydown", (event) => {
  const action = {
    ArrowDown: () => highlight(current + 1),
    ArrowUp: () => highlight(current - 1),
    Enter: () => !list.hidden && rows()[current]?.click(),
    Escape: () => byId("canvas").focus(),
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
});
