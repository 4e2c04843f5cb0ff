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

module.exports = { cdae, folder, makePage, textOf, textsOf, numberOf, timeOf, labelsOf, assertNear };
