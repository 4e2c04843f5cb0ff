/* What every page must meet, on a phone and on paper. */
/* eslint-env node */
"use strict";

const assert = require("assert");

/**
 * Runs in the page, and lists what is cut off, too small to read or to touch, or too faint. The bounds on targets and
 * contrast are those of WCAG 2.1, criteria 2.5.5 and 1.4.3.
 * @param {boolean} touch
 */
function flaws(touch) {
  const LEAST_TEXT = 12, LEAST_TARGET = 44, LEAST_CONTRAST = 4.5;
  const width = document.documentElement.clientWidth, found = new Set();
  /** @param {string} colour */
  const channels = colour => (colour.match(/[\d.]+/g) || []).map(Number);
  /** @param {string} colour */
  const luminance = colour => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
    const value = channels(colour)[i] / 255;
    return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  }, 0);
  /** @param {Element} element @returns {string} */
  const paperOf = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] !== 0 ? colour : element.parentElement ? paperOf(element.parentElement) : "255 255 255";
  };
  /* On a screen, a formula that cannot wrap may scroll sideways. */
  const parts = `body *:not(.math *, option)${touch ? "" : ", .math .base"}`;
  for (const element of Array.from(document.querySelectorAll(parts))) {
    const box = element.getBoundingClientRect(), style = getComputedStyle(element);
    if (!box.width || !box.height || element.matches("details:not([open]) > :not(summary)")) continue;
    /** @param {string} flaw */
    const report = flaw => found.add(`${flaw}: ${element.outerHTML.slice(0, 80)}`);
    if (!element.matches("svg :not(text)") && (box.left < -1 || box.right > width + 1)) report("off the page");
    if (style.overflowX !== "visible" && element.scrollWidth > element.clientWidth + 1 &&
      !element.matches(touch ? ".math, svg, select" : "svg")) report("cut off");
    if (!touch && style.overflowY === "auto" && element.scrollHeight > element.clientHeight + 1) report("cut short");
    if (touch && element.matches("button, select, summary, input")) {
      const target = (element.closest("label") || element).getBoundingClientRect();
      if (Math.min(target.width, target.height) < LEAST_TARGET - 0.5) report("too small for a finger");
    }
    if (!Array.from(element.childNodes).some(node => node instanceof Text && node.data.trim())) continue;
    if (parseFloat(style.fontSize) < LEAST_TEXT) report("too small to read");
    const shades = [style.color, paperOf(element)].map(colour => luminance(colour) + 0.05);
    if (Math.max(...shades) / Math.min(...shades) < LEAST_CONTRAST || Number(style.opacity) < 1) report("too faint");
  }
  return Array.from(found).slice(0, 10);
}

/**
 * Checks a page on a phone of 390 px, in both themes, and then in print.
 * @param {import("./tab").Tab} tab @param {string} path
 */
async function assertUsable(tab, path) {
  await tab.open(path, { width: 390 });
  for (const scheme of ["light", "dark"]) {
    await tab.setTheme(scheme);
    assert.deepStrictEqual({ [scheme]: await tab.evaluate(`(${flaws})(true)`) }, { [scheme]: [] });
  }
  await tab.print();
  assert.deepStrictEqual({ print: await tab.evaluate(`(${flaws})(false)`) }, { print: [] });
}

module.exports = { assertUsable };
