/* Motion that can be seen: of a run that runs away, and of the modes of a linear model. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const { makePage, textOf, assertNear } = require("./reader");

/** @typedef {import("./tab").Tab} Tab */

/**
 * Goes to a time, and finds how far across the picture all that is blue begins and ends, below a share of its height.
 * @param {Tab} tab @param {number} t @returns {Promise<{left: number, right: number}>}
 */
async function drawnAt(tab, t, below = 0) {
  await tab.evaluate("document.querySelector('.clock').select()");
  await tab.type(...String(t), "Enter");
  return tab.evaluate(`{
    const canvas = document.querySelector(".stage"), { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, ${below} * height, width, height);
    let left = Infinity, right = -Infinity;
    for (let i = 0; i < data.length; i += 4) {
      if (data[i + 3] < 250 || data[i + 2] - data[i] < 60) continue;
      left = Math.min(left, i / 4 % width / width);
      right = Math.max(right, i / 4 % width / width);
    }
    return { left, right };
  }`);
}

/** @type {Record<string, (tab: Tab) => Promise<void>>} */
module.exports = {
  async "a runaway is in the picture from its start to its failure"(tab) {
    await tab.open(makePage(["run", "mass_spring", "--set", "b=-200", "--solver", "rk"], "", 1));
    for (const t of [0, 1, 17]) {
      const { left, right } = await drawnAt(tab, t);
      assert(left > 0.02 && left < 0.2 && right > 0.8 && right < 0.98, `${left} to ${right} at t = ${t}`);
    }
    /* z = -3.75e-4 exp(39.985 t), and about ten squares of the grid span it. */
    const spacing = parseFloat((await textOf(tab, ".player .hint")).split("spacing ")[1]);
    assertNear(Math.log10(10 * spacing), Math.log10(3.75e-4) + 39.985 * 17 / Math.LN10, 0.5);
  },

  async "a long chain's lowest mode and a high one swing far enough to be seen"(tab) {
    await tab.open(makePage(["linearize", "chain", "--set", "N=100"]), { width: 390 });
    assert.match(await textOf(tab, ".player option"), /^Mode 1: 0\.59/); /* 2.405 sqrt(g/L)/2, by Bernoulli */
    const swing = async () => {
      const [out, back] = [await drawnAt(tab, 0, 0.5), await drawnAt(tab, 0.5, 0.5)];
      return Math.max(out.right - back.right, back.left - out.left);
    };
    assertNear(await swing(), 0.1, 0.02);
    await tab.evaluate("document.querySelector('.player select').focus()");
    await tab.type("End");
    assertNear(await swing(), 0.025, 0.01);
  },

  async "the page opens on the least stable mode"(tab) {
    /* Two dampers of their own: the slower swing dies away, and the faster grows. */
    const model = "coord x\ncoord y\nkinetic (x'^2 + y'^2)/2\npotential (x^2 + 25*y^2)/2\n" +
      "dissipation (x'^2 - y'^2)/2\ndraw ball([0, x], 0.1)\ndraw ball([y, 1], 0.1)\n";
    await tab.open(makePage(["linearize", "-"], model));
    assert.strictEqual(await textOf(tab, ".player option"), "Mode 2: 0.7958 Hz, damping ratio -0.1");
    const [one, other] = [await drawnAt(tab, 0), await drawnAt(tab, 1)];
    assert(Math.abs(one.right - other.right) > 0.03);
  },
};
