// Ties the parts together: the toolbar, the keys, and drawing again after a change.

import { bringIntoSight, fit, follow, pan, showStart, zoom } from "page/camera.js";
import { drawCut } from "page/cut.js";
import { drawDetails } from "page/details.js";
import { byId } from "page/dom.js";
import { clipped } from "page/layout.js";
import { visitNext } from "page/lists.js";
import { facts, root, state } from "page/model.js";
import { drawScene, places } from "page/scene.js";
import "page/search.js";

/** @import { Item } from "page/model.js" */

const ZOOM_STEP = 1.25;
const PAN_STEP = 120;

/** @param {Item} item It must be shown. */
function placeOf(item) {
  return /** @type {DagreBox} */ (places.get(item));
}

state.onChange(({ anchor, focus }) => {
  const before = anchor && places.get(anchor);
  drawScene();
  drawDetails();
  drawCut();
  if (anchor && before) follow(before, placeOf(anchor));
  if (focus) bringIntoSight(placeOf(focus));
  // The button that had the focus may be gone.
  if (document.activeElement === document.body && document.hasFocus()) byId("canvas").focus();
});

function reset() {
  /** @param {Item} item */
  const restore = (item) => {
    item.isOpen = item.wasOpen;
    item.parts.forEach(restore);
  };
  restore(root);
  state.select(undefined);
  const [top] = root.parts.map(placeOf).sort((a, b) => a.y - b.y);
  showStart(placeOf(root), top);
}

/** @param {1 | -1} step */
function selectNext(step) {
  const shown = root.shownInside();
  state.goTo(shown[state.item ? shown.indexOf(state.item) + step : 0] ?? state.item);
}

function unfold() {
  const { item } = state;
  if (!item || item.op) return;
  if (item.isOpen) return state.goTo(item.parts[0]);
  state.toggle(item);
  bringIntoSight(placeOf(item));
}

function fold() {
  const around = state.item?.lineage().find((item) => item.isOpen && item !== root);
  if (!around) return;
  state.toggle(around);
  bringIntoSight(placeOf(around));
}

/** The tensor that is selected, an op's first, or all of a fold's. @param {"inputs" | "outputs"} side */
function mark(side) {
  const { item, tensor } = state;
  const tensors = tensor === undefined ? (item?.tensors(side) ?? []) : [tensor];
  for (const one of tensors.slice(0, item?.op ? 1 : undefined)) state.toggleEnd(side, one);
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowDown: () => selectNext(1),
  ArrowUp: () => selectNext(-1),
  ArrowRight: unfold,
  ArrowLeft: fold,
  "Shift ArrowDown": () => pan(0, -PAN_STEP),
  "Shift ArrowUp": () => pan(0, PAN_STEP),
  "Shift ArrowRight": () => pan(-PAN_STEP, 0),
  "Shift ArrowLeft": () => pan(PAN_STEP, 0),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: () => fit(placeOf(root)),
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
  i: () => mark("inputs"),
  o: () => mark("outputs"),
  n: () => visitNext(1),
  p: () => visitNext(-1),
  Escape: () => state.select(undefined),
};

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  const action = (event.shiftKey && KEYS[`Shift ${event.key}`]) || KEYS[event.key];
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

byId("canvas").addEventListener("click", KEYS.Escape);
byId("zoom-in").addEventListener("click", KEYS["+"]);
byId("zoom-out").addEventListener("click", KEYS["-"]);
byId("fit").addEventListener("click", KEYS[0]);
byId("reset").addEventListener("click", reset);
byId("colour").addEventListener("change", () => {
  state.colour = /** @type {typeof state.colour} */ (byId("colour").value);
  state.changed();
  byId("canvas").focus();
});

document.title = facts.title;
byId("title").textContent = clipped(facts.title, 64);
byId("title").title = facts.title;
reset();
