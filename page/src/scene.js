// Draws what is unfolded. Nothing else has elements, so the model's size does not matter.

import { byId, fill, rounded, svg } from "page/dom.js";
import { HEAD, LINE, linesOf, planOf } from "page/layout.js";
import { root, state } from "page/model.js";

/** @import { Item } from "page/model.js" */
/** @import { Plan, Point } from "page/layout.js" */

/** Of each item that is shown, in the scene. @type {Map<Item, DagreBox>} */
export const places = new Map();

/** The most of what boxes are coloured by. */
let hottest = 0;

/** @param {Element} element @param {() => void} action */
function onClick(element, action) {
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return element;
}

/** @param {Item} item */
function severityOf(item) {
  const kinds = [...item.marks].map((mark) => mark.kind);
  return ["error", "warning", "difference"].find((kind) => kinds.some((own) => own === kind)) ?? "";
}

/** @param {Item} item @param {DagreBox} box */
function drawClosed(item, { width, height }) {
  const rx = item.op?.is_port ? height / 2 : 6;
  const share = state.colour && hottest ? Math.sqrt(item[state.colour] / hottest) : 0;
  const style = `--share: ${Math.round(100 * share)}%`;
  const badge = svg(
    "g",
    { class: "badge", transform: `translate(${width - 2} 2)` },
    svg("circle", { r: 9 }),
    svg("text", { y: 3.5 }, item.marks.size > 99 ? "∞" : `${item.marks.size}`),
  );
  return [
    !item.op && svg("rect", { class: "behind", x: 3, y: 3, width, height, rx, style }),
    svg("rect", { width, height, rx, style }),
    ...linesOf(item).map((line, index) =>
      svg(
        "text",
        {
          class: index ? (share > 0.3 ? "" : "faint") : "title",
          x: width / 2,
          y: 18 + index * LINE,
        },
        line,
      ),
    ),
    item.marks.size > 0 && badge,
  ];
}

/** @param {Item} fold @param {DagreBox} box @param {Point} corner */
function drawOpen(fold, { width, height }, corner) {
  const x = (width - planOf(fold).width) / 2;
  const inside = drawInside(fold, { x: corner.x + x, y: corner.y + HEAD });
  return [
    onClick(svg("rect", { class: "frame", width, height, rx: 10 }), () => state.select(fold)),
    svg("rect", { class: "head", width, height: HEAD }),
    svg("text", { class: "title", x: 10, y: 18 }, linesOf(fold)[0]),
    svg("g", { transform: `translate(${x} ${HEAD})` }, ...inside),
  ];
}

/** @param {Item} item @param {DagreBox} box @param {Point} origin Of the plan that `box` is in. */
function drawItem(item, box, origin) {
  const place = { ...box, x: origin.x + box.x, y: origin.y + box.y };
  places.set(item, place);
  const kind = item.isOpen ? "open" : !item.op ? "closed" : item.op.is_port ? "port" : "op";
  const classes = [
    `item ${kind}`,
    item.op?.weights.length && "weighted",
    item === state.item && state.tensor === undefined && "selected",
    item.marks.size && !item.isOpen && `marked ${severityOf(item)}`,
  ];
  const element = svg(
    "g",
    { class: classes.filter(Boolean).join(" "), transform: `translate(${box.x} ${box.y})` },
    ...(item.isOpen ? drawOpen(item, box, place) : drawClosed(item, box)),
  );
  return onClick(element, () => (item.op ? state.select(item) : state.toggle(item)));
}

/** A smooth line that passes near each point. @param {Point[]} points */
function curveThrough(points) {
  const steps = points.slice(1, -1).map((point, index, inner) => {
    const next = points[index + 2];
    const end =
      index === inner.length - 1 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x} ${point.y} ${end.x} ${end.y}`;
  });
  return `M${points[0].x} ${points[0].y}${steps.join("")}`;
}

/** @param {string} kind @param {number[]} tensors @param {Element[]} children */
function drawTensors(kind, tensors, children) {
  const isChosen = tensors.some((one) => state.ends.inputs.has(one) || state.ends.outputs.has(one));
  const isSelected = tensors.some((one) => one === state.tensor);
  const element = svg(
    "g",
    { class: `${kind}${isChosen ? " chosen" : ""}${isSelected ? " selected" : ""}` },
    ...children,
  );
  // A wire of several gives the next on each click.
  const next = tensors[(tensors.indexOf(state.tensor ?? -1) + 1) % tensors.length];
  return onClick(element, () => state.select(state.item, next));
}

/** @param {Plan["wires"][number]} wire */
function drawWire({ points, tensors, lines, label }) {
  const d = curveThrough(points);
  return drawTensors("wire", tensors, [
    svg("path", { class: "reach", d }),
    svg("path", { d, "marker-end": "url(#arrow)" }),
    ...lines.map((line, index) =>
      svg("text", { class: index ? "" : "faint", x: label.x, y: label.y + 9 + index * 13 }, line),
    ),
  ]);
}

/** @param {Item} fold @param {Point} origin @returns {Element[]} */
function drawInside(fold, origin) {
  const plan = planOf(fold);
  return [
    ...plan.wires.map(drawWire),
    ...plan.ends.map(({ x, y, width, height, tensors, text }) =>
      drawTensors("end", tensors, [
        svg("rect", { x, y, width, height, rx: 10 }),
        svg("text", { class: "faint", x: x + width / 2, y: y + 14 }, text),
      ]),
    ),
    ...fold.parts.map((part, position) => drawItem(part, plan.parts[position], origin)),
  ];
}

export function drawScene() {
  const { colour } = state;
  const boxes = root.shownInside().filter((item) => !item.isOpen);
  hottest = boxes.reduce((most, item) => Math.max(most, colour ? item[colour] : 0), 0);
  const what = colour === "params" ? "parameters" : "multiply-adds";
  byId("legend").textContent = hottest
    ? `0 to ${rounded(hottest)} ${what}`
    : `No ${what} are counted`;
  byId("legend").hidden = !colour;
  places.clear();
  byId("scene").classList.toggle("coloured", Boolean(colour));
  fill(byId("scene"), drawInside(root, { x: 0, y: 0 }));
  places.set(root, { x: 0, y: 0, width: planOf(root).width, height: planOf(root).height });
}
