/* What a page could leave out, and must not; and the folders that it must. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { folder, makePage, textOf, labelsOf, seriesOf } = require("./reader");
const { assertNear, assertSpans, assertSays } = require("./reader");

/** @typedef {import("./tab").Tab} Tab */

const QUICK = ["--solver", "rk", "--engine", "interpret"];

/* Only x[50] feels the load, and only y, the fastest, is unstable. */
const MANY = `param F = 0
coord x[50]
coord y
kinetic (dot(x', x') + y'^2)/2
potential dot(x, x)/2 + 1e4*y^2/2
dissipation (0.1*dot(x', x') - 0.5*y'^2)/2
force F on x[50]
`;

/** @param {string} page @returns {string[]} those of its first film */
const gaugesOf = page => JSON.parse(fs.readFileSync(page, "utf8").split(/class="film">|<\/script>/)
  .find((/** @type {string} */ part) => part.includes("\"gauges\""))).gauges;

/** @type {Record<string, (tab: Tab) => Promise<void>>} */
module.exports = {
  async "a run's page and figure shade a swing and a peak that lie between the rows"(tab) {
    /* x is 1 at each of the 501 rows, and the peak is far narrower than they are apart. */
    const model = "coord x = 1\nkinetic x'^2/2\npotential (1000*pi*x)^2/2\nduration 1\n" +
      "output peak = 7*exp(-((t - 0.301)/1e-4)^2)\noutput slow = sin(t)\n";
    const outputs = ["--columns", "x,peak,slow", "-o", "swing.csv", "-o", "swing.svg"];
    await tab.open(makePage(["run", "-", ...outputs, ...QUICK], model));
    assertSpans((await seriesOf(tab, "x", ".shade"))[0], -1, 1);
    assertSpans((await seriesOf(tab, "peak", ".shade"))[0], 0, 7);
    assert.strictEqual((await seriesOf(tab, "slow", ".shade"))[0].count, 0);
    const isExplained = () => tab.evaluate("!document.querySelector('.shading').hidden");
    assert(await isExplained());
    assertNear(Number(await textOf(tab, ".legend span")), 1, 1e-6);
    await tab.evaluate("Array.from(document.querySelectorAll('.choices input')).slice(0, 2).map(box => box.click())");
    assert(!await isExplained());
    const figure = fs.readFileSync(`${folder}/swing.svg`, "utf8");
    assert.strictEqual(figure.split(" opacity=\"0.3\"").length - 1, 2);
    assert.match(figure, /Shading is motion between the rows/);
  },

  async "a run that fails or stops before its second row shows its motion"(tab) {
    /* x = 1/(1 - 100 t) */
    await tab.open(makePage(["run", "-", ...QUICK], "state x = 1\nrate x = 100*x^2\nduration 1000\n", 1));
    await tab.evaluate("document.querySelector('.clock').select()");
    await tab.type(..."0.005", "Enter");
    assertNear(Number(await textOf(tab, ".legend span")), 2, 1e-4);
    const thrown = "coord z = 0\nstart z' = 2\nkinetic z'^2/2\npotential 10*z\nstop when z < -0.1\nduration 1e4\n";
    await tab.open(makePage(["run", "-", ...QUICK], thrown));
    assertSpans((await seriesOf(tab, "z"))[0], -0.1, 0.2);
  },

  async "a sweep's bands end with its last run"(tab) {
    const model = "param a = 1\nstate x = 0\nrate x = 1\nstop when x > a\nduration 100\n";
    await tab.open(makePage(["sweep", "-", "--vary", "a=1.2,2.8", ...QUICK], model));
    assertNear(Math.max(...await labelsOf(tab, 0, "x")), 3, 0.3);
  },

  async "a large array is counted whole, and its moving entry can be seen"(tab) {
    const branch = makePage(["equilibrium", "-", "--along", "F=0:2:3"], MANY);
    await tab.open(branch);
    assert.strictEqual(await textOf(tab, ".count"), "8 of 50 drawn");
    await tab.evaluate("document.querySelector('.picker select').focus()");
    await tab.type("End");
    assertSpans((await seriesOf(tab, "x"))[0], 0, 2);
    assert(gaugesOf(branch).includes("x[50]"));
    await assertSays(tab, ".player .hint", /These 12 of 51 move the most/);
    await tab.open(makePage(["run", "-", "--until", "0", ...QUICK], "coord x[310]\nkinetic dot(x', x')/2\n"));
    await assertSays(tab, ".count", /^8 of 310 drawn; --columns chooses beyond the first \d+$/m);
  },

  async "an unstable mode is listed and shown, however fast it is"() {
    const page = makePage(["linearize", "-"], MANY);
    assert(fs.readFileSync(page, "utf8").includes("<td>0.25 ± 99.9997i</td>"));
    assert(gaugesOf(page).includes("y"));
  },

  async "no page names a folder"() {
    const home = `${folder}/my home`, data = `${folder}/my data/ramp.csv`;
    for (const each of [`${home}/parts`, `${folder}/my data`]) fs.mkdirSync(each, { recursive: true });
    fs.writeFileSync(data, "t,z\n0,0\n1,1\n");
    fs.writeFileSync(`${home}/parts/part.cdae`, `force k /2*sqrt(2 - t) + table("${data}", "z", t) on x\n`);
    fs.writeFileSync(`${home}/main.cdae`, "param k = 1\ncoord x\nkinetic x'^2/2\ninclude \"parts/part.cdae\"\n");
    const given = [`${home}/main.cdae`, "--add", `output u = table("${data}", "z", t)`, ...QUICK];
    const pages = [makePage(["run", ...given], "", 1), makePage(["drift", ...given, "--forms", "index1"]),
      makePage(["sweep", ...given, "--vary", "k=1,2"], "", 1)];
    for (const page of pages) assert.doesNotMatch(fs.readFileSync(page, "utf8"), /cdae-pages-|my home|my data/);
    for (const kept of [/, ramp\.csv is read at/, />From part\.cdae:/, /k \/2\*.*table\(&#34;ramp\.csv/])
      assert.match(fs.readFileSync(pages[0], "utf8"), kept);
  },
};
