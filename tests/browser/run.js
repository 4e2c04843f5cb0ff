/* Runs the tests of each *_test.js in this folder, in one browser.
 * Usage: node run.js CDAE CHROMIUM [TEXT], where TEXT is part of a file's or a test's name. */
/* eslint-env node */
"use strict";

const assert = require("assert");
const fs = require("fs");
const { Chromium } = require("./chromium");
const { folder, makePage } = require("./reader");

const [program, wanted = ""] = process.argv.slice(3);
const SKIPPED = 77;

/** @type {[string, (tab: Chromium) => Promise<void>][]} */
const tests = [];
for (const file of fs.readdirSync(__dirname).filter((/** @type {string} */ name) => name.endsWith("_test.js")))
  for (const [name, test] of Object.entries(require(`./${file}`))) tests.push([`${file}: ${name}`, test]);

async function main() {
  if (fs.readFileSync(makePage(["run", "delta_robot", "--until", "0"]), "utf8").includes("was built without")) {
    console.log("skipped: this build lacks a JavaScript library");
    return SKIPPED;
  }
  const tab = new Chromium(program, `${folder}/profile`);
  let status = 0;
  await tab.start();
  for (const [name, test] of tests.filter(each => each[0].includes(wanted))) {
    try {
      await test(tab);
      assert.deepStrictEqual(tab.faults, []);
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}`, error, tab.faults);
      status = 1;
    }
    tab.faults = [];
  }
  await tab.close();
  return status;
}

process.exitCode = 1; /* stands if Chromium dies, and leaves main waiting */
main().then(status => { process.exitCode = status; });
