/* What the other scripts share. Text from a model only ever becomes a text node. */
/* exported add, addSvg, addButton, readJson, readBlock, colour, clamp, indexAt, brief */
/* exported onTheme, onLayout, watchLayout */
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function addSvg(parent, tag, attributes = {}) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return parent.appendChild(made);
}

/** @param {Element} parent @param {string} text @param {() => void} action */
function addButton(parent, text, action) {
  return add(parent, "button", { type: "button", textContent: text, onclick: action });
}

/** @param {Element} script */
function readJson(script) {
  return JSON.parse(script.textContent || "");
}

/**
 * The bytes that page_block wrote.
 * @param {number} number
 */
function readBlock(number) {
  const text = atob(/** @type {HTMLScriptElement} */ (document.getElementById(`block${number}`)).text);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

/** @param {string} name of a variable in page.css, or #RRGGBB */
function colour(name) {
  if (name.startsWith("#")) return name;
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {() => void} action */
function onTheme(action) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", action);
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * The last of rising times that is not after t, or 0.
 * @param {ArrayLike<number>} times @param {number} t
 */
function indexAt(times, t) {
  let low = 0;
  for (let high = times.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (times[middle] <= t) low = middle;
    else high = middle;
  }
  return low;
}

/** @param {number} value @param {number} digits */
function brief(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

/** @type {((printing: boolean) => void)[]} */
const layouts = [];

/** @param {(printing: boolean) => void} action for the start, for each new width, and before and after printing */
function onLayout(action) {
  layouts.push(action);
}

/** No script runs while a browser lays out the sheets. So the page takes their width and colours beforehand. */
function watchLayout() {
  const { body, documentElement: { classList } } = document;
  let width = NaN;
  const layOut = () => {
    width = body.clientWidth;
    for (const action of layouts) action(classList.contains("printing"));
  };
  for (const type of ["beforeprint", "afterprint"])
    addEventListener(type, () => {
      classList.toggle("printing", type === "beforeprint");
      layOut();
    });
  layOut();
  /* In the next frame, since a layout changes the height of what is observed. */
  new ResizeObserver(() => requestAnimationFrame(() => body.clientWidth === width || layOut())).observe(body);
}
