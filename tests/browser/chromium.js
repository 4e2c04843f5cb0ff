/* Drives one tab of headless Chromium through its DevTools pipe, with no network. */
/* eslint-env node */
"use strict";

const { spawn } = require("child_process");
const { pathToFileURL } = require("url");

const FLAGS = ["--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-gpu", "--disable-quic",
  "--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update", "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"];

const A4_WIDTH = 698; /* in pixels, within margins of half an inch */

class Chromium {
  /** @param {string} program @param {string} profile a folder of its own */
  constructor(program, profile) {
    const flags = [...FLAGS, `--user-data-dir=${profile}`, ...(process.getuid() === 0 ? ["--no-sandbox"] : [])];
    this.child = spawn(program, flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    /**
     * By the number of a call, or the name of an event.
     * @type {Map<number | string, (message: any) => void>}
     */
    this.waiting = new Map();
    this.calls = 0;
    /** @type {string | undefined} */
    this.session = undefined;
    /**
     * Console errors, exceptions and requests for other files.
     * @type {string[]}
     */
    this.faults = [];
    this.address = "";
    let unread = "";
    this.child.stdio[4].setEncoding("utf8").on("data", (/** @type {string} */ chunk) => {
      const messages = (unread + chunk).split("\0");
      unread = messages.pop() || "";
      for (const message of messages) this.receive(JSON.parse(message));
    });
  }

  /** @param {any} message */
  receive(message) {
    const { method, params } = message;
    const waiter = this.waiting.get(message.id || method);
    if (waiter) waiter(message);
    if (method === "Runtime.exceptionThrown" || method === "Page.javascriptDialogOpening" ||
      (method === "Runtime.consoleAPICalled" && ["error", "warning"].includes(params.type)) ||
      (method === "Log.entryAdded" && params.entry.level === "error") ||
      (method === "Network.requestWillBeSent" && params.request.url !== this.address &&
        !params.request.url.startsWith("data:")))
      this.faults.push(JSON.stringify(params).slice(0, 1000));
  }

  /** @param {string} method @param {object} [params] @returns {Promise<any>} */
  send(method, params) {
    const id = ++this.calls;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
    return new Promise((resolve, reject) =>
      this.waiting.set(id, reply => reply.error ? reject(new Error(reply.error.message)) : resolve(reply.result)));
  }

  async start() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    await this.send("Network.emulateNetworkConditions",
      { offline: true, latency: 0, downloadThroughput: -1, uploadThroughput: -1 });
  }

  /**
   * Opens a page at rest, as for a reader who has asked for less motion. A narrow screen is a phone's, with touch.
   * @param {string} path
   */
  async open(path, { width = 1200, height = 760, scheme = "light" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: width < 600 });
    await this.send("Emulation.setTouchEmulationEnabled", { enabled: width < 600 });
    await this.setTheme(scheme);
    const loaded = new Promise(resolve => this.waiting.set("Page.loadEventFired", resolve));
    this.address = pathToFileURL(path).href;
    await this.send("Page.navigate", { url: this.address });
    await loaded;
  }

  /** @param {string} scheme "light" or "dark" @param {string} media */
  setTheme(scheme, media = "screen") {
    return this.send("Emulation.setEmulatedMedia", { media, features: [{ name: "prefers-color-scheme", value: scheme },
      { name: "prefers-reduced-motion", value: "reduce" }] });
  }

  /** Lays the open page out as for printing on A4, from a dark screen. */
  async print() {
    await this.evaluate("dispatchEvent(new Event('beforeprint'))");
    await this.send("Emulation.setDeviceMetricsOverride",
      { width: A4_WIDTH, height: 1000, deviceScaleFactor: 1, mobile: false });
    await this.setTheme("dark", "print");
  }

  /**
   * The value of an expression, once the page has been drawn again.
   * @param {string} expression
   */
  async evaluate(expression) {
    const reply = await this.send("Runtime.evaluate", { awaitPromise: true, returnByValue: true,
      expression: `new Promise(requestAnimationFrame).then(() => ${expression})` });
    if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
    return reply.result.value;
  }

  /**
   * Scrolls an element into view, and gives its place on the screen.
   * @param {string} selector @returns {Promise<{x: number, y: number, width: number, height: number}>}
   */
  box(selector) {
    return this.evaluate(`{
      const element = document.querySelector(${JSON.stringify(selector)});
      element.scrollIntoView({ block: "nearest" });
      return element.getBoundingClientRect().toJSON();
    }`);
  }

  /**
   * A PNG in base64, of an element.
   * @param {string} selector @returns {Promise<string>}
   */
  async picture(selector) {
    const box = await this.box(selector), y = box.y + await this.evaluate("scrollY");
    return (await this.send("Page.captureScreenshot", { clip: { ...box, y, scale: 1 } })).data;
  }

  /**
   * Moves the mouse to a share of an element's width.
   * @param {string} selector @param {number} share
   */
  async hover(selector, share) {
    const box = await this.box(selector), place = { x: box.x + share * box.width, y: box.y + box.height / 2 };
    await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
    return place;
  }

  /**
   * Clicks, or drags between two shares of an element's width.
   * @param {string} selector
   */
  async press(selector, from = 0.5, to = from) {
    const { width } = await this.box(selector), { x, y } = await this.hover(selector, from);
    const left = { y, button: "left", clickCount: 1 }, end = x + (to - from) * width;
    await this.send("Input.dispatchMouseEvent", { type: "mousePressed", x, ...left });
    if (to !== from) await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: end, ...left });
    await this.send("Input.dispatchMouseEvent", { type: "mouseReleased", x: end, ...left });
  }

  /**
   * Taps with a finger, or drags it between two shares of an element's width.
   * @param {string} selector
   */
  async touch(selector, from = 0.5, to = from) {
    const box = await this.box(selector);
    /** @param {string} type @param {number[]} shares */
    const send = (type, ...shares) => this.send("Input.dispatchTouchEvent",
      { type, touchPoints: shares.map(share => ({ x: box.x + share * box.width, y: box.y + box.height / 2 })) });
    await send("touchStart", from);
    if (to !== from) for (const share of [(from + to) / 2, to]) await send("touchMove", share);
    await send("touchEnd");
  }

  /** @param {string} key @param {number} windowsVirtualKeyCode */
  async type(key, windowsVirtualKeyCode) {
    for (const type of ["keyDown", "keyUp"])
      await this.send("Input.dispatchKeyEvent", { type, key, windowsVirtualKeyCode });
  }

  async close() {
    const ended = new Promise(resolve => this.child.once("exit", resolve));
    this.session = undefined;
    this.send("Browser.close").catch(() => this.child.kill());
    await ended;
  }
}

module.exports = { Chromium };
