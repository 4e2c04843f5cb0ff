/* Runs the tests of each *_test.js in this folder, in one browser.
 * Usage: node run.js CDAE BROWSER [TEXT]. BROWSER is Chromium or Firefox, and TEXT chooses tests by their names. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { Chromium } = require("./chromium");
const { Firefox } = require("./firefox");
const { Tab } = require("./tab");
const { folder, makePage } = require("./reader");

const [program, wanted = ""] = process.argv.slice(3);
const SKIPPED = 77;

/** @type {[string, (tab: Tab) => Promise<void>][]} */
const tests = [];
for (const file of fs.readdirSync(__dirname).filter((/** @type {string} */ name) => name.endsWith("_test.js")))
  for (const [name, test] of Object.entries(require(`./${file}`))) tests.push([`${file}: ${name}`, test]);

async function main() {
  if (fs.readFileSync(makePage(["run", "delta_robot", "--until", "0"]), "utf8").includes("was built without")) {
    console.log("skipped: this build lacks a JavaScript library");
    return SKIPPED;
  }
  const browser = new (/firefox/.test(program) ? Firefox : Chromium)(program, `${folder}/profile`);
  let status = 0;
  await browser.start();
  for (const [name, test] of tests.filter(each => each[0].includes(wanted))) {
    try {
      await test(new Tab(browser));
      assert.deepStrictEqual(await browser.faults(), []);
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}`, error, await browser.faults());
      status = 1;
    }
  }
  await browser.close();
  return status;
}

process.exitCode = 1; /* stands if the browser dies, and leaves main waiting */
main().then(status => { process.exitCode = status; });
