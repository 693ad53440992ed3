// The findings and the differences, each of which leads to its ops.

import { markText } from "page/details.js";
import { button, byId, counted, fill, html } from "page/dom.js";
import { facts, opItems, state } from "page/model.js";

const ROWS_AT_ONCE = 200;

/** Each op of each mark, in the order of the lists. */
const stops = facts.lists
  .flatMap((list) => list.marks)
  .flatMap((mark) => mark.ops.map((op) => ({ mark, op })));
let current = -1;
/** @type {Map<Mark, HTMLElement>} */
const rows = new Map();

/** @param {number} stop */
function visit(stop) {
  rows.get(stops[current]?.mark)?.classList.remove("current");
  current = stop;
  const row = rows.get(stops[stop].mark);
  row?.classList.add("current");
  row?.scrollIntoView({ block: "nearest" });
  state.goTo(opItems[stops[stop].op]);
}

/** @param {1 | -1} step */
export function visitNext(step) {
  if (stops.length > 0) visit((Math.max(current, -step) + step + stops.length) % stops.length);
}

/** Each click goes to its next op. @param {Mark} mark */
function drawRow(mark) {
  const go = () => {
    const goesOn = stops[current]?.mark === mark && stops[current + 1]?.mark === mark;
    visit(goesOn ? current + 1 : stops.findIndex((stop) => stop.mark === mark));
  };
  const count =
    mark.ops.length > 1 && html("span", "faint", ` (${counted(mark.ops.length, "op")})`);
  const row = mark.ops.length
    ? button("row", go, ...markText(mark), count)
    : html(
        "p",
        "unplaced",
        ...markText(mark),
        mark.is_elsewhere && html("span", "faint", " (outside the selection)"),
        mark.advice && html("span", "faint", ` → ${mark.advice}`),
      );
  rows.set(mark, row);
  return row;
}

/** @param {Mark[]} marks @returns {HTMLElement} */
function drawRows(marks) {
  const rest = marks.slice(ROWS_AT_ONCE);
  const more = button("link", () => more.replaceWith(drawRows(rest)), `and ${rest.length} more`);
  return html("div", "", ...marks.slice(0, ROWS_AT_ONCE).map(drawRow), rest.length > 0 && more);
}

byId("lists").hidden = facts.lists.length === 0;
fill(
  byId("lists"),
  facts.lists.flatMap(({ title, marks }) => [
    html("h2", "", title, marks.length > 1 && html("span", "faint", ` (${marks.length})`)),
    marks.length ? drawRows(marks) : html("p", "faint", "Nothing was found."),
  ]),
);
