/* What the other scripts share. Text from a model only ever becomes a text node. */
/* exported add, addButton, readJson, readBlock, colour, seriesColour, clamp, indexAt, brief, onTheme, typeset */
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

/** @param {number} index */
function seriesColour(index) {
  return `c${index % 8}`;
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

/** Typesets each formula as it nears the screen, so that a long page opens at once. */
function typeset() {
  const formulas = Array.from(document.querySelectorAll(".math"));
  /** @param {Element} formula */
  const render = formula => {
    if (formula.firstElementChild) return;
    /* Inline, because a displayed formula never wraps. */
    katex.render(`\\displaystyle ${formula.textContent}`, formula,
      { throwOnError: false, strict: false, maxExpand: 1e5 });
  };
  const watcher = new IntersectionObserver(
    entries => entries.forEach(entry => entry.isIntersecting && render(entry.target)), { rootMargin: "100%" });
  let atOnce = 2000; /* characters */
  for (const formula of formulas) {
    atOnce -= (formula.textContent || "").length;
    if (atOnce > 0) render(formula);
    else watcher.observe(formula);
  }
  addEventListener("beforeprint", () => formulas.forEach(render));
}
