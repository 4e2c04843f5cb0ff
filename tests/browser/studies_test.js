/* What the pages of sweep, drift, fit, optimize and equilibrium --along say. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { spawn } = require("child_process");
const { cdae, folder, makePage, textOf, textsOf, seriesOf, assertSpans, assertSays } = require("./reader");
const { assertUsable } = require("./usable");

/** @typedef {import("./tab").Tab} Tab */

const PHONE = { width: 390 }, QUICK = ["--solver", "rk", "--engine", "interpret"];

/** @param {string} line of words without blanks in them */
const words = line => line.split(" ");

/**
 * Makes a page, but stops the command as soon as it prints.
 * @param {string[]} given @param {string} input
 */
async function makeInterruptedPage(given, input) {
  const path = `${folder}/interrupted.html`;
  fs.rmSync(path, { force: true });
  const child = spawn(cdae, [...given, "-o", path, "-o", "-"], { cwd: folder });
  child.stdin.end(input);
  for (const stream of [child.stdout, child.stderr]) stream.on("data", () => child.killed || child.kill("SIGINT"));
  assert.strictEqual(await new Promise(resolve => child.on("close", resolve)), 1);
  return path;
}

/* The ripple is 0 at the ends of all 200 intervals. */
const RIPPLE = "param a = 1\nstate x = 0\nrate x = a\noutput ripple = a*sin(2*pi*200*t)\nduration 1\n";

/* A run fails at once if a < 0, stops at t = a if a < 1, and reads beyond its table if v > 1. */
const TROUBLED = `param a = 1
param v = 1
state x = 0
rate x = sqrt(a) + table("ramp.csv", "z", v*t)
stop when t > abs(a)
duration 1
`;

const SNAP = "param load = 0\ncoord x ~ -2\nkinetic x'^2/2\npotential x^4/4 - 1.5*x^2\nforce load on x\n";

module.exports = {
  /** @param {Tab} tab */
  async "a sweep's bands enclose a fast motion, and look as their keys do in both themes"(tab) {
    await tab.open(makePage([...words("sweep - --vary a=1:3:21 --columns ripple"), ...QUICK], RIPPLE), PHONE);
    const bands = await seriesOf(tab, "ripple");
    [3, 2.9, 2.5, 2].forEach((amplitude, i) => assertSpans(bands[i], -amplitude, amplitude));
    assert.deepStrictEqual(await textsOf(tab, ".bands .legend button"),
      ["all", "5–95%", "25–75%", "median"]);
    for (const scheme of ["light", "dark"]) {
      await tab.setTheme(scheme);
      const keys = await tab.evaluate(`Array.from(document.querySelectorAll(".bands .key path:first-child"),
        key => getComputedStyle(key).fill)`);
      assert.deepStrictEqual((await seriesOf(tab, "ripple")).map(band => band.fill), keys);
      assert.strictEqual(new Set(keys).size, 4);
    }
    assert.doesNotMatch(await textOf(tab, "main"), /light to dark/);
    const [peaks] = await seriesOf(tab, "max(ripple)");
    assertSpans(peaks, 1, 3);
    assert.strictEqual(peaks.count, 21);
    await tab.touch(".against .area");
    assert.match(await textOf(tab, ".against .reading"), /^ripple: .* at a = /);
  },

  /** @param {Tab} tab */
  async "a sweep tells of its failures, warnings and stops"(tab) {
    fs.writeFileSync(`${folder}/ramp.csv`, "t,z\n0,0\n1,1\n");
    const given = words("sweep - --vary a=-2,-1,0.5,2 --vary v=0.5,3,4 --columns x");
    const page = makePage([...given, ...QUICK], TROUBLED, 1);
    await tab.open(page, PHONE);
    await assertSays(tab, ".failure", /6 of 12 runs failed.*summary leave them out/);
    await assertSays(tab, ".failed p", /^6 runs, with a between -2 and -1 and v between 0.5 and 4, such as run 1: \w/);
    await assertSays(tab, ".warning", /4 runs, such as run 8: .*ramp\.csv/);
    await assertSays(tab, ".bands p", /3 of the 6 runs end before t = 1, by `stop when`/);
    assertSpans((await seriesOf(tab, "runs left"))[0], 3, 6);
    assert.deepStrictEqual((await seriesOf(tab, "t at the end")).map(marks => marks.count), [6, 6]);
    await assertUsable(tab, page);
  },

  /** @param {Tab} tab */
  async "a large sweep keeps its one extreme and its one failure, and says that it thins"(tab) {
    const model = "param a = 0\nstate x = 1/(a - 1234)^2\nrate x = 0\n" +
      "output y = 5*(abs(a - 777) < 0.5) - 3*(abs(a - 1500) < 0.5)\n";
    await tab.open(makePage([...words("sweep - --vary a=0:1999:2000 --until 0 --columns y"), ...QUICK], model, 1));
    const [highest] = await seriesOf(tab, "max(y)");
    assertSpans(highest, -3, 5);
    assert(highest.count <= 160);
    assert.strictEqual((await seriesOf(tab, "t at the end"))[1].count, 1);
    await assertSays(tab, ".against p", /too many runs for a mark each/);
    await assertSays(tab, ".failed p", /^run 1235, with a = 1234: /);
  },

  /** @param {Tab} tab */
  async "an interrupted study does not look finished"(tab) {
    const sweep = [...words("sweep - --vary a=20% --runs 1e6 --columns x"), ...QUICK];
    await tab.open(await makeInterruptedPage(sweep, RIPPLE), PHONE);
    await assertSays(tab, "h1, .failure", /: \d+ of 1000000 runs/, /interrupted: .* first \d+ of 1000000 runs/);
    const beside = fs.readFileSync(await makeInterruptedPage([...sweep, "-o", "kept.csv"], RIPPLE), "utf8");
    const rows = fs.readFileSync(`${folder}/kept.csv.part`, "utf8").trim().split("\n").length - 1;
    assert.match(beside, new RegExp(`interrupted: .* first ${rows} of 1000000 runs`));
    assert(!fs.existsSync(`${folder}/kept.csv`));
    await tab.open(await makeInterruptedPage(words("equilibrium - --along load=0:1:1e6"), SNAP), PHONE);
    await assertSays(tab, ".failure", /interrupted after \d+ of 1000000 values/);
    /* The reference fails, and warns of that before the first run. */
    await tab.open(await makeInterruptedPage([...words("drift - --forms index1,projected --step 1e-8"), ...QUICK],
      "coord x\nkinetic x'^2/2\nforce sqrt(5 - t) on x\n"), PHONE);
    await assertSays(tab, ".failure", /interrupted in run 1 of 2/);
  },

  /** @param {Tab} tab */
  async "the drift page names failures, gains, residuals and a fixed step"(tab) {
    const given = words("drift pendulum --until 1 --step 0.01 --forms index3,baumgarte");
    const page = makePage([...given, ...words("--baumgarte 1,1 --baumgarte 5,5"), ...QUICK]);
    await tab.open(page);
    await assertSays(tab, ".failure", /^index3 at a step of 0.01 failed: the solver rk is explicit/);
    assert.deepStrictEqual(new Set((await textsOf(tab, "tr:nth-child(2) td")).slice(4)), new Set(["failed"]));
    assert.strictEqual(new Set((await seriesOf(tab, "largest error of a coordinate")).map(dot => dot.shape)).size, 2);
    await assertSays(tab, ".label.x", /^residuals$/m);
    assert.doesNotMatch(await tab.evaluate("document.querySelector('main').innerText"), /\btol|evaluations/);
    await assertUsable(tab, page);
  },

  /** @param {Tab} tab */
  async "a fit's curve keeps the peaks between its samples"(tab) {
    fs.writeFileSync(`${folder}/line.csv`, "t,y\n0,0.01\n1,0.99\n2,2.01\n3,3\n");
    /* The ripple is 0 at each sample, and at each of 1000 even times. */
    const model = "param v = 2\nstate x = 0\nrate x = v\noutput y = x + 2*sin(333*pi*t)\n";
    const page = makePage([...words("fit - --data line.csv --match y=y --free v"), ...QUICK], model);
    await tab.open(page, PHONE);
    assertSpans((await seriesOf(tab, "y"))[1], -2, 5);
    await assertUsable(tab, page);
  },

  /** @param {Tab} tab */
  async "a fit that gets through only part of its record says how far"(tab) {
    const rows = Array.from({ length: 41 }, (_, k) => `${k / 4},${k / 4 + 1}\n`);
    fs.writeFileSync(`${folder}/steep.csv`, `t,x\n${rows.join("")}`);
    await tab.open(makePage([...words("fit - --data steep.csv --match x=x+-0.01 --free start(x)"), ...QUICK],
      "state x = 1.1\nrate x = 5*(x - 1 - t) + 1\n", 1), PHONE);
    await assertSays(tab, ".failure, figure .hint", /has not converged/, /steep.csv is fitted only until t = /);
  },

  /** @param {Tab} tab */
  async "a branch says where it ends, and which points are unstable"(tab) {
    const page = makePage(words("equilibrium - --along load=0:3:5"), SNAP, 1);
    await tab.open(page, PHONE);
    await assertSays(tab, ".failure", /ends early after 3 of 5 values, at load = 1.5: .*fold/s);
    await assertSays(tab, "figure .hint", /Straight lines join the 3 rest points/, /not shown: \d/);
    await assertUsable(tab, page);
    const column = "param P = 0\ncoord x\nkinetic x'^2/2\npotential x^2/2 + P*cos(x)\nstate heat = 0\nrate heat = 1\n";
    await tab.open(makePage(words("equilibrium - --along P=0:3:5"), column), PHONE);
    await assertSays(tab, ".warning", /3 of the 5 rest points are unstable, the first at P = 1.5/,
      /at P = 0 and 4 more of the values.*heat/);
  },

  /** @param {Tab} tab */
  async "an optimum's plots show what lies between the rows of its file"(tab) {
    /* The ripple is 0 at each of the 501 rows of the file. */
    const model = "param a = 1\nstate x = 0\nrate x = a\noutput ripple = sin(500*pi*t)\nduration 1\n" +
      "output hum = sin(4000*pi*t)\n"; /* and this at each row of the page */
    let page = "";
    try {
      page = makePage(words("optimize - --minimize (x-2)^2 --free a --columns ripple,hum -o rows.csv"), model);
    } catch (error) {
      if (/needs Ipopt/.test(String(error))) return console.log("skipped: there is no Ipopt");
      throw error;
    }
    await tab.open(page, PHONE);
    assertSpans((await seriesOf(tab, "ripple"))[0], -1, 1);
    assertSpans((await seriesOf(tab, "hum", ".shade"))[0], -1, 1);
    await assertUsable(tab, page);
  },
};
