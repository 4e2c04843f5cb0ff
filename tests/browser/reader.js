/* Makes pages with the command that is the first argument, and reads what they show. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { spawnSync } = require("child_process");
const { tmpdir } = require("os");
const { resolve } = require("path");

/** @typedef {import("./tab").Tab} Tab */

const cdae = resolve(process.argv[2]);
const folder = fs.mkdtempSync(`${tmpdir()}/cdae-pages-`);
process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

let pages = 0;

/**
 * Makes a page, and returns its path.
 * @param {string[]} words @param {string} [input]
 */
function makePage(words, input, status = 0) {
  const path = `${folder}/page${pages++}.html`;
  const done = spawnSync(cdae, [...words, "-o", path], { cwd: folder, input, encoding: "utf8" });
  assert.strictEqual(done.status, status, done.stderr);
  return path;
}

/** @param {Tab} tab @param {string} selector @returns {Promise<string>} */
const textOf = (tab, selector) => tab.evaluate(`document.querySelector("${selector}").textContent`);

/** @param {Tab} tab @param {string} selector */
const numberOf = async (tab, selector) => Number((await textOf(tab, selector)).split("=").pop());

/** @param {number} value @param {number} expected @param {number} bound */
const assertNear = (value, expected, bound) => assert(Math.abs(value - expected) <= bound, `${value} for ${expected}`);

/** @param {Tab} tab @param {string} selector @returns {Promise<string[]>} */
const textsOf = (tab, selector) =>
  tab.evaluate(`Array.from(document.querySelectorAll(${JSON.stringify(selector)}), each => each.textContent)`);

/** @param {Tab} tab @returns {Promise<number>} */
const timeOf = tab => tab.evaluate("document.querySelector('.clock').valueAsNumber");

/**
 * The numbers along an axis of the nth plot.
 * @param {Tab} tab @param {number} n @param {"x" | "y"} axis @returns {Promise<number[]>}
 */
const labelsOf = (tab, n, axis) => tab.evaluate(`Array.from(document.querySelectorAll(".plot")[${n}]
  .querySelectorAll(".axis.${axis} span"), label => Number(label.textContent))`);

/**
 * Runs in the page. Measures each series of a plot as it is drawn, against the labels of its y axis.
 * @param {string} label that of the y axis, or the name of a series @param {string} part a selector of its path
 */
function drawnIn(label, part) {
  const plot = Array.from(document.querySelectorAll(".plot")).find(each =>
    Array.from(each.querySelectorAll(".label.y, .legend button")).some(name => name.firstChild &&
      [name.textContent, name.childNodes[1] && name.childNodes[1].textContent].includes(label)));
  if (!plot) throw new Error(`no plot of ${label}`);
  const height = /** @type {HTMLElement} */ (plot.querySelector(".area")).clientHeight;
  const [first, second] = Array.from(/** @type {NodeListOf<HTMLElement>} */ (plot.querySelectorAll(".axis.y span")),
    tick => ({ value: Number(tick.textContent), y: height * (1 - parseFloat(tick.style.bottom) / 100) }));
  /** @param {number} y */
  const valueAt = y => first.value + (second.value - first.value) * (y - first.y) / (second.y - first.y);
  return Array.from(/** @type {NodeListOf<SVGGElement>} */ (plot.querySelectorAll(".area .series")), group => {
    const path = group.querySelector(part), outline = path ? String(path.getAttribute("d")) : "";
    const ys = Array.from(outline.matchAll(/[M ][-\d.]+,([-\d.]+)/g), point => valueAt(Number(point[1])));
    return { low: Math.min(...ys), high: Math.max(...ys), count: ys.length,
      shape: outline.replace(/^M[^m]*|M.*/g, ""), fill: getComputedStyle(group.children[0]).fill };
  });
}

/** @param {Tab} tab @param {string} label @returns {Promise<ReturnType<typeof drawnIn>>} */
const seriesOf = (tab, label, part = ":last-child") =>
  tab.evaluate(`(${drawnIn})(${JSON.stringify(label)}, "${part}")`);

/** @param {{low: number, high: number}} drawn @param {number} low @param {number} high */
function assertSpans(drawn, low, high) {
  assertNear(drawn.low, low, 0.02 * (high - low));
  assertNear(drawn.high, high, 0.02 * (high - low));
}

/** @param {Tab} tab @param {string} selector @param {RegExp[]} patterns */
async function assertSays(tab, selector, ...patterns) {
  const said = (await textsOf(tab, selector)).join("\n");
  for (const pattern of patterns) assert.match(said, pattern);
}

module.exports = { cdae, folder, makePage, textOf, textsOf, numberOf, timeOf, labelsOf, seriesOf, assertNear,
  assertSpans, assertSays };
