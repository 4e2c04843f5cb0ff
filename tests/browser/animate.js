/* Records a run's page as a looping picture. Needs img2webp, from Debian's package webp.
 * Usage: node animate.js CDAE CHROMIUM OUT.webp WORDS..., where the words are those of `cdae run`. */
/* eslint-env node */
"use strict";

const fs = require("fs");
const { execFileSync } = require("child_process");
const { Chromium } = require("./chromium");
const { folder, makePage, timeOf } = require("./reader");
const { Tab } = require("./tab");

const [program, out, ...words] = process.argv.slice(3);
const FRAMES = 80, MILLISECONDS = 50, SCREEN = { width: 1000, height: 760 };

async function main() {
  const browser = new Chromium(program, `${folder}/profile`), tab = new Tab(browser), files = [];
  await browser.start();
  await tab.open(makePage(["run", ...words]), SCREEN);
  await tab.press("[type=range]", 0.999);
  await tab.evaluate("document.activeElement.blur()");
  const end = await timeOf(tab);
  for (let frame = 0; frame < FRAMES; frame++) {
    const value = end * frame / FRAMES;
    await tab.evaluate(`Object.assign(document.querySelector(".clock"), { value: ${value} }).onchange()`);
    files.push(`${folder}/${frame}.png`);
    fs.writeFileSync(files[frame], await browser.capture({ x: 0, y: 0, ...SCREEN }), "base64");
  }
  await browser.close();
  execFileSync("img2webp", ["-loop", "0", "-d", String(MILLISECONDS), "-lossy", "-q", "80", ...files, "-o", out]);
}

main();
