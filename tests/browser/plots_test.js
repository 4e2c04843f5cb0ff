/* The plots, and the time that they share with the animation. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const { makePage, textOf, textsOf, numberOf, timeOf, labelsOf, assertNear } = require("./reader");

/** @typedef {import("./tab").Tab} Tab */

/* x = t, so a legend gives its own time away. */
const CLOCKWORK = "state x = 0\nrate x = 1\noutput level = 9.81 + 1e-9*sin(x)\nduration 10\n";
const clockwork = (/** @type {string[]} */ ...more) =>
  makePage(["run", "-", "--columns", "x,level", "--every", "0.01", ...more], CLOCKWORK);

/** @param {Tab} tab */
const assertInStep = async tab => assertNear(await numberOf(tab, ".legend span"), await timeOf(tab), 0.01);

/** @param {Tab} tab @param {"x" | "y"} axis */
async function spanOf(tab, axis) {
  const labels = await labelsOf(tab, 0, axis);
  return [Math.min(...labels), Math.max(...labels)];
}

/** @param {Tab} tab @param {number} t */
async function playPast(tab, t) {
  for (let frame = 0; await timeOf(tab) < t; frame++) assert(frame < 1000, "the time stands still");
}

/**
 * Runs in the page. Lists the random ranges whose ticks are too few, crowded, or not where they say.
 * @param {any} Axis @param {Function} padRange those of the page
 */
function badAxes(Axis, padRange) {
  let seed = 1;
  const random = (low = 0, high = 1) => low + (high - low) * ((seed = seed * 48271 % 2147483647) / 2147483647);
  return Array.from({ length: 2000 }, (_, trial) => {
    const log = trial % 4 === 0, upright = trial % 3 === 0, pixels = upright ? random(110, 400) : random(270, 900);
    const size = log ? 30 : 10 ** random(-300, 300), low = size * random(-1, 1);
    const range = padRange([low, low + (trial % 50 && size * 10 ** random(log ? -3 : -16, 0.5))], log, 0.05);
    const axis = new Axis(range, log, pixels, upright);
    const ticks = /** @type {{at: number, label: string}[]} */ (axis.ticks);
    const places = ticks.map(({ at }) => axis.place(at));
    const isGood = places.length >= 2 && ticks.every(({ label }, i) => {
      const said = axis.offset + Number(label), gap = places[i + 1] - places[i];
      return Math.abs(axis.place(log ? Math.log10(said) : said) - places[i]) < 0.02 * pixels && label.length <= 9 &&
        !(gap < (upright ? 14 : 7 * label.length));
    });
    return isGood ? null : axis;
  }).filter(Boolean).slice(0, 3);
}

/** @type {Record<string, (tab: Tab) => Promise<void>>} */
module.exports = {
  async "the legends follow the time after a tap, and under a mouse at rest"(tab) {
    const page = clockwork();
    await tab.open(page, { width: 390, scheme: "dark" });
    await tab.touch(".area", 0.2);
    assertNear(await timeOf(tab), 2, 0.1);
    await tab.touch("[type=range]", 0.25, 0.75);
    assert(await timeOf(tab) > 6);
    await assertInStep(tab);
    await tab.touch(".area", 0.2, 0.6);
    assert.deepStrictEqual((await spanOf(tab, "x")).map(Math.round).map(t => t > 1 && t < 7), [true, true]);

    await tab.open(page);
    await tab.hover(".area", 0.8);
    assertNear(await numberOf(tab, ".legend span"), 8, 0.05);
    await tab.type(" ");
    await playPast(tab, 0.05);
    assert(await numberOf(tab, ".legend span") < 5);
    await tab.type(" ");
    await assertInStep(tab);
  },

  async "every way back undoes a vertical zoom, and none moves the time"(tab) {
    await tab.open(clockwork());
    await tab.press(".area", 0.3);
    const t = await timeOf(tab), whole = await spanOf(tab, "y");
    for (const undo of [() => tab.doubleClick(".area", 0.7), () => tab.press(".zoom button:nth-child(2)"),
      () => tab.press(".zoom button:nth-child(3)")]) {
      await tab.press(".area", [0.5, 0.3], [0.5, 0.6]);
      const [low, high] = await spanOf(tab, "y");
      assert(low > 3 && high < 8, `not zoomed: ${low} to ${high}`);
      await undo();
      assert.deepStrictEqual([await spanOf(tab, "y"), await timeOf(tab)], [whole, t]);
    }
  },

  async "a zoomed plot follows the time"(tab) {
    await tab.open(clockwork());
    await tab.press(".area", 0.005, 0.03);
    assert((await spanOf(tab, "x"))[1] < 0.35);
    await tab.press(".play");
    await playPast(tab, 0.4);
    const [t, shown] = await tab.evaluate(`[document.querySelector(".clock").valueAsNumber,
      !document.querySelector(".cursor").hidden]`);
    assert(shown && (await spanOf(tab, "x"))[0] > 0.25, `the plot stays behind ${t}`);
  },

  async "a time can be typed, and the clock has its digits"(tab) {
    await tab.open(makePage(["run", "-", "--until", "100000", "--every", "1000"], "state x = 0\nrate x = 1\n"));
    await tab.evaluate("document.querySelector('.clock').select()");
    await tab.type(..."86400.125", "Enter");
    assert.strictEqual(await timeOf(tab), 86400.125);
    assert.strictEqual(await numberOf(tab, ".legend span"), 86000);
    await tab.evaluate("document.querySelector('.clock').select()");
    await tab.type(..."1e9", "Enter");
    assert.strictEqual(await timeOf(tab), 100000);
  },

  async "each plot has a time axis, and a nearly constant column can be read"(tab) {
    await tab.open(clockwork(), { width: 390 });
    for (const n of [0, 1, 2]) assert.deepStrictEqual(await labelsOf(tab, n, "x"), [0, 2, 4, 6, 8, 10]);
    assert.strictEqual((await textsOf(tab, ".label.y"))[1], "difference from 9.81");
    assert.deepStrictEqual(await labelsOf(tab, 1, "y"), [-1e-9, -5e-10, 0, 5e-10, 1e-9]);
    await tab.touch("[type=range]", 0.5);
    assertNear(Number((await textsOf(tab, ".legend span"))[1]), 9.81 + 1e-9 * Math.sin(await timeOf(tab)), 2e-11);
    assert.deepStrictEqual(await tab.evaluate(`(${badAxes})(Axis, padRange)`), []);
  },

  async "a large array says what is drawn, and no two entries look alike"(tab) {
    await tab.open(makePage(["run", "chain", "--set", "N=50", "--until", "0.02", "--every", "0.01", "--columns", "P"]),
      { width: 390, scheme: "dark" });
    /** @returns {Promise<string[]>} */
    const looks = () => tab.evaluate(`Array.from(document.querySelector(".area").querySelectorAll(".series path"),
      path => getComputedStyle(path).stroke)`);
    const said = async () => [await textOf(tab, ".count"), new Set(await looks()).size];
    assert.deepStrictEqual(await said(), ["8 of 100 drawn", 8]);
    await tab.touch(".picker button");
    assert.deepStrictEqual(await said(), ["100 of 100 drawn", 100]);
    await tab.touch(".picker button + button");
    assert.deepStrictEqual(await said(), ["0 of 100 drawn", 0]);
    await tab.evaluate("document.querySelector('.picker select').focus()");
    await tab.type("End");
    assert.deepStrictEqual(await said(), ["1 of 100 drawn", 1]);
    assert.match(await textOf(tab, ".legend [aria-pressed=true]"), /^P\[50\]\[2\]-0\.866/);
  },

  async "the pole plot has its axes in the dark, tells of a pole, and zooms"(tab) {
    /* The poles are -1 ± 2i. */
    await tab.open(makePage(["linearize", "mass_spring", "--set", "m=1", "--set", "b=2", "--set", "k=5"]),
      { width: 390, scheme: "dark" });
    const [axes, ink, outline] = await tab.evaluate(`[getComputedStyle(document.querySelector(".origin")).stroke,
      getComputedStyle(document.body).color, document.querySelector(".origin").getAttribute("d")]`);
    assert.strictEqual(axes, ink);
    assert.match(outline, /^M[\d.]+ 0v\d+M0 [\d.]+h\d+$/);
    await tab.touch(".area", [0.1, 0.1]);
    assert.strictEqual(await textOf(tab, ".reading"), "imaginary part: 2 at real part = -1");
    await tab.press(".area", [0.01, 0.01], [0.3, 0.3]);
    assert((await spanOf(tab, "x"))[1] < -0.5 && (await spanOf(tab, "y"))[0] > 0.5);
  },
};
