/* Uses the pages as a reader would. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { spawnSync } = require("child_process");
const { folder, makePage, textOf, numberOf, timeOf, labelsOf, assertNear } = require("./reader");

/** @typedef {import("./tab").Tab} Tab */

/* A free mass on a circle of radius 1 at 1 rad/s: x = cos(t), y = sin(t). */
const CIRCLE = `coord x = 1
coord y = 0
start y' = 1
kinetic (x'^2 + y'^2)/2
constraint ring: x^2 + y^2 = 1
duration 10
`;

/** Asserts that the picture stands still until the action, which changes it. */
async function assertChanges(/** @type {Tab} */ tab, /** @type {() => Promise<unknown>} */ action) {
  const before = await tab.picture(".stage");
  assert(before === await tab.picture(".stage"), "the picture moves by itself");
  await action();
  assert(before !== await tab.picture(".stage"), `the picture stays the same after ${action}`);
}

/** @param {Tab} tab */
async function playAndScrub(tab) {
  await assertChanges(tab, async () => {
    await tab.press(".play");
    for (let frame = 0; await timeOf(tab) < 0.1; frame++) assert(frame < 500, "the time stands still");
    await tab.press(".play");
  });
  await assertChanges(tab, () => tab.press("[type=range]", 0.5));
  assertNear(await timeOf(tab), 5, 0.1);
}

/** @type {Record<string, (tab: Tab) => Promise<void>>} */
module.exports = {
  async "a solid model plays, scrubs and orbits"(tab) {
    await tab.open(makePage(["run", "delta_robot"]));
    /* Headless Firefox has no WebGL, and so tries the plain shapes. */
    assert(await tab.evaluate(`Boolean(document.querySelector(".stage")
      .getContext(navigator.userAgent.includes("Firefox") ? "2d" : "webgl"))`), "no WebGL");
    await playAndScrub(tab);
    await tab.press(".stage");
    await assertChanges(tab, () => tab.press(".stage", 0.4, 0.6));
    assert(await tab.evaluate("document.querySelectorAll('.math .katex').length") > 3);
    assert.strictEqual(await tab.evaluate("document.querySelectorAll('.katex-error').length"), 0);
    for (const library of ["KaTeX", "three.js"])
      assert((await textOf(tab, "footer")).includes(`The licence of ${library}`));
  },

  async "the ball is drawn where the mass is, and the plots read its position"(tab) {
    await tab.open(makePage(["run", "-"], CIRCLE));
    await playAndScrub(tab);
    await tab.type("End");
    assertNear(await numberOf(tab, ".legend span"), Math.cos(10), 1e-5);
    /* The ball is the only blue thing, and the circle lies in the middle of the canvas. */
    const angle = await tab.evaluate(`{
      const canvas = document.querySelector(".stage"), { width, height } = canvas;
      const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
      const at = pixels.findIndex((red, i) => i % 4 === 0 && pixels[i + 2] - red > 150 && pixels[i + 3] > 250) / 4;
      return Math.atan2(height / 2 - Math.floor(at / width), at % width - width / 2);
    }`);
    assertNear(angle, 10 - 4 * Math.PI, 0.06);

    await tab.hover(".area", 0.4);
    const hovered = await numberOf(tab, ".plots .hint");
    assert(hovered > 2 && hovered < 5);
    assertNear(await numberOf(tab, ".legend span"), Math.cos(hovered), 1e-4);
    await tab.press(".area", 0.4);
    assertNear(await timeOf(tab), hovered, 0.05);
    await tab.press(".area", 0.4, 0.6);
    const times = await labelsOf(tab, 1, "x");
    assert(times.length > 1 && Math.min(...times) >= 4 && Math.max(...times) <= 6, `not zoomed: ${times}`);

    await tab.press(".plots summary");
    await tab.press(".choices label:nth-child(3)");
    assert(await tab.evaluate(`Array.from(document.querySelectorAll(".legend"))
      .some(legend => legend.offsetWidth && legend.textContent.startsWith("x'"))`));
  },

  async "a robot's mesh is drawn, at its scale"(tab) {
    fs.writeFileSync(`${folder}/tip.obj`, "v 1 0 0\nv 0 1 0\nv 0 0 1\nv 0 0 0\nf 1 2 3\nf 1 4 2\nf 2 4 3\nf 3 4 1\n");
    /** @param {string} scale */
    const pictureOf = async scale => {
      await tab.open(makePage(["run", "-", "--until", "0"], `<robot><link name="a">
        <visual><geometry><mesh filename="tip.obj" scale="${scale}"/></geometry></visual>
        <visual><geometry><cylinder radius="3" length="0.1"/></geometry></visual>
        <visual><origin xyz="0 0 2"/><geometry><sphere radius="0.1"/></geometry></visual></link></robot>`));
      return tab.picture(".stage");
    };
    const plain = await pictureOf("1 1 1");
    if (await tab.evaluate("document.body.textContent.includes('without Assimp')")) return;
    assert(plain === await pictureOf("1 1 1") && plain !== await pictureOf("-1 1 1"));
  },

  async "events are told, and a contact's force is drawn once it acts"(tab) {
    /* The ball lands at t = 1 with a speed of 2, and stays. */
    const model = "coord p[2] = [0, 1]\nkinetic dot(p', p')/2\npotential 2*p[2]\nconstraint floor: p[2] >= 0\n" +
      "discrete n = 0\nwhen every 0.3\nset n = n + 1\nend\nduration 2\n";
    const redPixels = () => tab.evaluate(`new Promise(done => requestAnimationFrame(() => {
      const canvas = document.querySelector(".stage");
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      done(data.filter((red, i) => i % 4 === 0 && red === 0xc6 && data[i + 1] === 0x2f).length);
    }))`);
    await tab.open(makePage(["run", "-"], model));
    assert.strictEqual(await redPixels(), 0);
    assert.match(await textOf(tab, ".told"), /t = 1: floor: impact, impulse 2;/);
    await tab.press(".plots .options button + button");
    assertNear(await numberOf(tab, ".plots .hint"), 1, 1e-3);
    await tab.press("[type=range]", 0.9);
    assert(await redPixels() > 50);
  },

  async "a phone in the dark needs no sideways scrolling, and keys work"(tab) {
    await tab.open(makePage(["run", "pendulum"]), { width: 360, height: 740, scheme: "dark" });
    assert.strictEqual(await tab.evaluate("document.documentElement.scrollWidth"), 360);
    assert.match(await tab.evaluate("getComputedStyle(document.body).backgroundColor"), /^rgb\(\d\d?, \d\d?, \d\d?\)/);
    await tab.type("Tab");
    await assertChanges(tab, () => tab.type("+"));
    await tab.type(" ");
    assert.strictEqual(await textOf(tab, ".play"), "Pause");
  },

  async "markup in a model, its name or the command stays text"(tab) {
    const markup = "</script><script>alert(1)</script><img src=x> \"quoted\" 'too' &amp; <!--";
    const name = "<b>\"it's\"</script>.cdae", text = `# ${markup}\n${CIRCLE}`;
    fs.mkdirSync(`${folder}/${name.split("/")[0]}`);
    fs.writeFileSync(`${folder}/${name}`, text);
    await tab.open(makePage(["run", name, "--add", "# </pre><i>"]));
    assert.strictEqual(await tab.evaluate("document.title"), name);
    assert.strictEqual(await textOf(tab, "h1"), name);
    assert.strictEqual(await textOf(tab, "header p"), markup);
    assert.strictEqual(await textOf(tab, "main pre"), text);
    const words = (await textOf(tab, ".command")).replace(/^cdae/, "printf '%s\\n'");
    assert.deepStrictEqual(spawnSync("sh", ["-c", words], { encoding: "utf8" }).stdout.split("\n").slice(0, 4),
      ["run", name, "--add", "# </pre><i>"]);
    assert.strictEqual(await tab.evaluate("document.querySelectorAll('img, b, i').length"), 0);
  },

  async "a million rows keep a peak that one row holds"(tab) {
    const model = "coord x\nkinetic x'^2/2\noutput spike = 1000*exp(-((t - 0.654321)/1e-7)^2)\nduration 1\n";
    const path = makePage(["run", "-", "--every", "1e-6", "--solver", "rk"], model);
    assert(fs.statSync(path).size < 10e6);
    await tab.open(path);
    assert(Math.max(...await labelsOf(tab, 1, "y")) >= 500);
  },

  async "the other commands' pages open, and each mode moves in its own way"(tab) {
    for (const words of [["equations", "pendulum"], ["drift", "pendulum", "--until", "1"]]) {
      await tab.open(makePage(words));
      assert(await tab.evaluate("Boolean(document.querySelector('.katex, .series'))"), words[0]);
    }
    await tab.open(makePage(["linearize", "two_masses"]));
    await tab.type("Tab");
    await assertChanges(tab, () => tab.type("ArrowDown"));
    await assertChanges(tab, () => tab.press("[type=range]", 0.4));
  },

  async "a fit's plots fit a phone"(tab) {
    fs.writeFileSync(`${folder}/ring.csv`, "t,x\n0,1\n1,0.55\n2,-0.41\n3,-0.98\n");
    const path = makePage(["fit", "-", "--data", "ring.csv", "--match", "x = x", "--free", "start(y')"], CIRCLE);
    await tab.open(path, { width: 390, scheme: "dark" });
    assert.strictEqual(await tab.evaluate("document.querySelectorAll('.plot').length"), 2);
    assert(await tab.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    assertNear(await numberOf(tab, ".table:last-child td:nth-child(2)"), 1, 0.02);
  },

  async "a run that fails says so, above what it reached"(tab) {
    const model = "coord x = 1\nstart x' = 1\nkinetic x'^2/2\nforce 2*x^3 on x\n"; /* x = 1/(1 - t) */
    await tab.open(makePage(["run", "-"], model, 1));
    assert.match(await textOf(tab, ".failure"), /did not finish/);
    await assertChanges(tab, () => tab.press("[type=range]", 0.99));
    assertNear(await timeOf(tab), 1, 0.02);
  },
};
