/* Drives one tab of headless Chromium through its DevTools pipe, with no network. */
/* eslint-env node */
"use strict";

const { spawn } = require("child_process");

const FLAGS = ["--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-gpu", "--disable-quic",
  "--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update", "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"];

/** @type {Record<string, number>} */
const KEY_CODES = { Tab: 9, Enter: 13, End: 35, ArrowDown: 40 };
const MOUSE_EVENTS = { move: "mouseMoved", down: "mousePressed", up: "mouseReleased" };
const TOUCH_EVENTS = { move: "touchMove", down: "touchStart", up: "touchEnd" };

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
    this.errors = [];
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
      this.errors.push(JSON.stringify(params).slice(0, 1000));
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

  async faults() {
    return this.errors.splice(0);
  }

  /** @param {number} width @param {number} height @param {boolean} touch */
  async resize(width, height, touch) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: touch });
    await this.send("Emulation.setTouchEmulationEnabled", { enabled: touch });
  }

  /** @param {string} scheme @param {string} media */
  setTheme(scheme, media) {
    return this.send("Emulation.setEmulatedMedia", { media, features: [{ name: "prefers-color-scheme", value: scheme },
      { name: "prefers-reduced-motion", value: "reduce" }] });
  }

  /** @param {string} url */
  async load(url) {
    const loaded = new Promise(resolve => this.waiting.set("Page.loadEventFired", resolve));
    this.address = url;
    await this.send("Page.navigate", { url });
    await loaded;
  }

  /** @param {string} expression */
  async evaluate(expression) {
    const reply = await this.send("Runtime.evaluate", { awaitPromise: true, returnByValue: true, expression });
    if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
    return reply.result.value;
  }

  /** @param {import("./tab").Box} box */
  async capture(box) {
    const y = box.y + await this.evaluate("scrollY");
    return (await this.send("Page.captureScreenshot", { clip: { ...box, y, scale: 1 } })).data;
  }

  /** @param {"mouse" | "touch"} kind @param {import("./tab").Step[]} steps */
  async point(kind, steps) {
    let clickCount = 0;
    for (const { type, x, y } of steps) {
      clickCount += Number(type === "down");
      if (kind === "mouse")
        await this.send("Input.dispatchMouseEvent",
          { type: MOUSE_EVENTS[type], x, y, clickCount, button: clickCount ? "left" : "none" });
      else if (clickCount)
        await this.send("Input.dispatchTouchEvent",
          { type: TOUCH_EVENTS[type], touchPoints: type === "up" ? [] : [{ x, y }] });
    }
  }

  /** @param {string} key */
  async type(key) {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
    const text = key === "Enter" ? "\r" : key.length === 1 ? key : "";
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
  }

  async close() {
    const ended = new Promise(resolve => this.child.once("exit", resolve));
    this.session = undefined;
    this.send("Browser.close").catch(() => this.child.kill());
    await ended;
  }
}

module.exports = { Chromium };
