// Making elements. A string becomes a text node, so nothing from a model is ever parsed as markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return fill(element, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {string} classes @param {Child[]} children */
export function html(tag, classes, ...children) {
  return filled(document.createElement(tag), { class: classes }, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} classes @param {() => void} action @param {Child[]} children */
export function button(classes, action, ...children) {
  const element = html("button", classes, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** "1.2 M" @param {number} count */
export function rounded(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count * 1.0005, 1)) / 3), 4);
  return power ? `${Number((count / 1000 ** power).toPrecision(3))} ${" kMGT"[power]}` : `${count}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
