/* What a reader does with a page, in any browser. */
/* eslint-env node */
"use strict";

/** @typedef {{x: number, y: number}} Place */
/** @typedef {Place & {width: number, height: number}} Box */
/** @typedef {Place & {type: "move" | "down" | "up"}} Step */
/** @typedef {number | number[]} Share of an element's width; or of its width and its height */

/**
 * What each browser does in its own way. `faults` takes the errors of the pages so far, and `evaluate` waits until the
 * page has been drawn again. `capture` gives a PNG in base64, of a box on the screen.
 * @typedef {{start(): Promise<void>, close(): Promise<void>, faults(): Promise<string[]>,
 *   resize(width: number, height: number, touch: boolean): Promise<unknown>,
 *   setTheme(scheme: string, media: string): Promise<unknown>, load(address: string): Promise<unknown>,
 *   evaluate(expression: string): Promise<any>, capture(box: Box): Promise<string>,
 *   point(kind: "mouse" | "touch", steps: Step[]): Promise<unknown>, type(key: string): Promise<unknown>}} Browser
 */

const { pathToFileURL } = require("url");

const A4_WIDTH = 698; /* in pixels, within margins of half an inch */

class Tab {
  /** @param {Browser} browser */
  constructor(browser) {
    this.browser = browser;
  }

  /**
   * Opens a page at rest, as for a reader who has asked for less motion. A narrow screen is a phone's, with touch.
   * @param {string} path
   */
  async open(path, { width = 1200, height = 760, scheme = "light" } = {}) {
    await this.browser.resize(width, height, width < 600);
    await this.setTheme(scheme);
    await this.browser.load(pathToFileURL(path).href);
  }

  /** @param {string} scheme "light" or "dark" */
  setTheme(scheme) {
    return this.browser.setTheme(scheme, "screen");
  }

  /** Lays the open page out as for printing on A4, from a dark screen. */
  async print() {
    await this.evaluate("dispatchEvent(new Event('beforeprint'))");
    await this.browser.resize(A4_WIDTH, 1000, false);
    await this.browser.setTheme("dark", "print");
  }

  /** @param {string} expression or a block that returns */
  evaluate(expression) {
    return this.browser.evaluate(`new Promise(requestAnimationFrame).then(() => ${expression})`);
  }

  /**
   * Scrolls an element into view, and gives its place on the screen.
   * @param {string} selector @returns {Promise<Box>}
   */
  box(selector) {
    return this.evaluate(`{
      const element = document.querySelector(${JSON.stringify(selector)});
      element.scrollIntoView({ block: "nearest" });
      return element.getBoundingClientRect().toJSON();
    }`);
  }

  /** @param {string} selector */
  async picture(selector) {
    return this.browser.capture(await this.box(selector));
  }

  /** @param {string} selector @param {Share[]} shares */
  async places(selector, ...shares) {
    const { x, y, width, height } = await this.box(selector);
    return shares.map(share => Array.isArray(share) ? share : [share, 0.5])
      .map(([across, down]) => ({ x: Math.round(x + across * width), y: Math.round(y + down * height) }));
  }

  /** @param {string} selector @param {Share} share */
  async hover(selector, share) {
    const [place] = await this.places(selector, share);
    await this.browser.point("mouse", [{ type: "move", ...place }]);
  }

  /** @param {"mouse" | "touch"} kind @param {string} selector @param {Share} from @param {Share} to */
  async stroke(kind, selector, from, to, times = 1) {
    const [start, end] = await this.places(selector, from, to);
    const way = from === to ? [] : [{ x: (start.x + end.x) >> 1, y: (start.y + end.y) >> 1 }, end];
    const steps = [{ type: "down", ...start },
      ...way.map(place => ({ type: "move", ...place })), { type: "up", ...end }];
    await this.browser.point(kind, [{ type: "move", ...start }, ...Array(times).fill(steps).flat()]);
  }

  /**
   * Clicks, or drags.
   * @param {string} selector @param {Share} from @param {Share} to
   */
  press(selector, from = 0.5, to = from) {
    return this.stroke("mouse", selector, from, to);
  }

  /**
   * The same with a finger.
   * @param {string} selector @param {Share} from @param {Share} to
   */
  touch(selector, from = 0.5, to = from) {
    return this.stroke("touch", selector, from, to);
  }

  /** @param {string} selector @param {Share} share */
  doubleClick(selector, share) {
    return this.stroke("mouse", selector, share, share, 2);
  }

  /** @param {string[]} keys characters, or Tab, Enter, End or ArrowDown */
  async type(...keys) {
    for (const key of keys) await this.browser.type(key);
  }
}

module.exports = { Tab };
