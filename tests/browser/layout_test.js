/* Pages on a phone, on paper, and inside another page. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { folder, makePage, textOf, textsOf } = require("./reader");
const { assertUsable } = require("./usable");

/** @typedef {import("./tab").Tab} Tab */

/** @type {Record<string, (tab: Tab) => Promise<void>>} */
module.exports = {
  async "the pages of run and inverse fit a phone and a sheet"(tab) {
    await assertUsable(tab, makePage(["run", "bouncing_ball", "--every", "0.05"]));
    await assertUsable(tab, makePage(["inverse", "mass_spring", "--track", "z = sin(t)", "--every", "1"]));
  },

  async "a wide table is split, and loses no cell"(tab) {
    const page = makePage(["linearize", "chain", "--set", "N=6"]);
    const cells = async () => Array.from(new Set(await textsOf(tab, "td, th"))).sort();
    await tab.open(page, { width: 1400 });
    const whole = await cells();
    await assertUsable(tab, page);
    assert.deepStrictEqual(await cells(), whole);
  },

  async "wide fractions, roots and matrices fit a sheet, and the rest is said to be elsewhere"(tab) {
    const sum = Array.from({ length: 24 }, (_, k) => `sin(${k + 2}*x)`).join(" + ");
    const model = "param first_long_name_of_a_mass = 1\nparam second_long_name_of_a_mass = 1\ncoord x\ncoord y[3]\n" +
      "kinetic first_long_name_of_a_mass*(x' + sum(y'))^2/2 + second_long_name_of_a_mass*dot(y', y')/2\n" +
      `potential (${sum})/(2 + y[1]^2)\noutput root = sqrt(30 + ${sum})\noutput odd = if(x > 0, ${sum}, 1)\n`;
    await assertUsable(tab, makePage(["equations", "-"], model));
    const sizes = await tab.evaluate(`Array.from(document.querySelectorAll(".math"),
      formula => [Boolean(formula.querySelector(".mtable")), parseFloat(getComputedStyle(formula).fontSize)])`);
    for (const [isMatrix, size] of sizes) assert(isMatrix ? size < 16 : size === 16, `${sizes}`);
    await tab.open(makePage(["run", "chain", "--set", "N=20", "--until", "0"]));
    assert.match(await textOf(tab, "main"), /and 8 more, which cdae equations prints/);
  },

  async "a model's opening sentence is shown whole"(tab) {
    await tab.open(makePage(["run", "-", "--until", "0"], "# One,\n# two.\n# Three.\nstate x\nrate x = 1\n"));
    assert.strictEqual(await textOf(tab, "header p"), "One, two.");
  },

  async "many warnings fold, but not on paper"(tab) {
    const page = makePage(["run", "mass_spring", "--until", "0"]), warning = "<p class=\"warning\">Warning</p>";
    fs.writeFileSync(page, fs.readFileSync(page, "utf8").replace("<main>", `<main>${warning.repeat(9)}`));
    await tab.open(page);
    const inSight = () => tab.evaluate("document.querySelectorAll(':is(main, [open]) > .warning').length");
    assert.deepStrictEqual([await inSight(), await textOf(tab, "main > details summary")], [3, "6 more warnings"]);
    await tab.print();
    assert.strictEqual(await inSight(), 9);
  },

  async "a page works in a frame with no address, which is hidden at first"(tab) {
    const source = fs.readFileSync(makePage(["run", "mass_spring", "--every", "1"]), "utf8");
    fs.writeFileSync(`${folder}/host.html`, `<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,">
      <iframe hidden width="700" height="600" srcdoc="${source.replace(/&/g, "&amp;").replace(/"/g, "&quot;")}">
      </iframe>`);
    await tab.open(`${folder}/host.html`);
    await tab.evaluate("{ document.querySelector('iframe').hidden = false; }");
    const count = () => tab.evaluate("frames[0].document.querySelectorAll('.series').length");
    for (let frame = 0; !await count(); frame++) assert(frame < 100, "no plot is drawn");
  },
};
