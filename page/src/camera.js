// Pan and zoom.

import { byId } from "page/dom.js";

const canvas = byId("canvas");
const EDGE = 24;
const LEGIBLE = 0.8;
const view = { x: 0, y: 0, scale: 1 };

/** By pixels of the screen. @param {number} x @param {number} y */
export function pan(x, y) {
  view.x += x;
  view.y += y;
  byId("scene").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

/** About a point of the screen. @param {number} factor */
export function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const by = Math.min(Math.max(view.scale * factor, 0.01), 4) / view.scale;
  view.scale *= by;
  pan((view.x - x) * (by - 1), (view.y - y) * (by - 1));
}

/** Shows all of it, or its top if it would be smaller than `least`. @param {DagreBox} box */
export function fit(box, least = 0.01) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  view.scale = Math.max(
    Math.min((width - EDGE) / box.width, (height - EDGE) / box.height, 1),
    least,
  );
  view.x = width / 2 - (box.x + box.width / 2) * view.scale;
  view.y = Math.max((height - box.height * view.scale) / 2, 0) - box.y * view.scale;
  pan(0, 0);
}

/** @param {DagreBox} whole @param {DagreBox} first */
export function showStart(whole, first) {
  fit(whole, LEGIBLE);
  if (view.x < 0)
    pan(canvas.clientWidth / 2 - view.x - (first.x + first.width / 2) * view.scale, 0);
  bringIntoSight(first);
}

/** Keeps the top of a box where it was. @param {DagreBox} before @param {DagreBox} after */
export function follow(before, after) {
  const sideways = before.x + before.width / 2 - after.x - after.width / 2;
  pan(sideways * view.scale, (before.y - after.y) * view.scale);
}

/** Moves only along an axis on which it is out of sight. @param {DagreBox} box */
export function bringIntoSight(box) {
  if (view.scale < LEGIBLE) zoom(LEGIBLE / view.scale);
  /** @param {number} start @param {number} size @param {number} room */
  const shift = (start, size, room) =>
    start >= 0 && start + size <= room ? 0 : Math.max((room - size) / 2, EDGE) - start;
  pan(
    shift(view.x + box.x * view.scale, box.width * view.scale, canvas.clientWidth),
    shift(view.y + box.y * view.scale, box.height * view.scale, canvas.clientHeight),
  );
}

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
    if (!event.ctrlKey && !event.metaKey)
      return pan(-event.deltaX * pixels, -event.deltaY * pixels);
    const { left, top } = canvas.getBoundingClientRect();
    const turn = Math.min(Math.max(event.deltaY * pixels, -30), 30);
    zoom(Math.exp(-turn / 120), event.clientX - left, event.clientY - top);
  },
  { passive: false },
);

/** Where each pointer that is down was last. @type {Map<number, PointerEvent>} */
const pointers = new Map();
let dragged = 0;
const MOST_IN_A_CLICK = 5;

canvas.addEventListener("pointerdown", (event) => {
  if (event.button === 0) pointers.set(event.pointerId, event);
  dragged = 0;
});

addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
  dragged += Math.hypot(x, y);
  pan(x / pointers.size, y / pointers.size);
  const other = [...pointers.values()].find((one) => one !== event);
  /** @param {PointerEvent} one @param {PointerEvent} two */
  const gap = (one, two) => Math.hypot(one.clientX - two.clientX, one.clientY - two.clientY) + 1;
  if (other) zoom(gap(event, other) / gap(last, other));
});

addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));

// The end of a drag is no click.
canvas.addEventListener(
  "click",
  (event) => {
    if (dragged > MOST_IN_A_CLICK) event.stopPropagation();
  },
  { capture: true },
);
