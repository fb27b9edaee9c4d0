// Making elements. Text only ever becomes text nodes, so nothing that a user named can turn into markup.
"use strict";

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Record<string, any>} attributes `onclick` and the like are listeners; `style` is an object
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || (value === false && !name.startsWith("aria-"))) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const key in value) element.style.setProperty(key, value[key]);
    else element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, any>} attributes
 * @param {Child[]} children
 */
function el(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, any>} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's children. The keyboard's focus passes to the child with the same `data-key`.
 * @param {Element} element
 * @param {Child[]} children
 */
function fill(element, ...children) {
  const focused =
    element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const fragment = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(String(child));
  };
  add(children);
  element.replaceChildren(fragment);
  const heir = focused && element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (heir instanceof HTMLElement || heir instanceof SVGElement) heir.focus({ preventScroll: true });
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} name a colour of theme.css */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Tells whether its arguments differ from those of the call before, so that what is drawn can stay. */
function changeDetector() {
  let seen = "";
  return (/** @type {unknown[]} */ ...inputs) => {
    const before = seen;
    seen = JSON.stringify(inputs);
    return seen !== before;
  };
}

/**
 * Makes calls of `work` take turns, and skips those that a later one has overtaken.
 * @template T
 * @param {(argument: T) => void | Promise<void>} work
 * @param {(error: unknown) => void} onError
 */
function inTurn(work, onError) {
  let queue = Promise.resolve();
  let latest = 0;
  return (/** @type {T} */ argument) => {
    const turn = ++latest;
    queue = queue.then(() => (turn === latest ? work(argument) : undefined)).catch(onError);
    return queue;
  };
}

/** @param {number} x @param {number} y @param {Child[]} content */
function showTooltip(x, y, ...content) {
  const tooltip = byId("tooltip");
  fill(tooltip, content);
  tooltip.hidden = false;
  const gap = 16;
  const left = x + gap + tooltip.offsetWidth < innerWidth ? x + gap : x - gap - tooltip.offsetWidth;
  const top = Math.min(y + gap, innerHeight - tooltip.offsetHeight - gap);
  tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/** @param {string} name @param {Blob} content */
function download(name, content) {
  const link = URL.createObjectURL(content);
  el("a", { href: link, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(link), 60000);
}
