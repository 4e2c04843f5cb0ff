/* Drives headless Firefox by its Marionette protocol, with no name lookups. */
/* eslint-env node */
"use strict";

const fs = require("fs");
const { spawn } = require("child_process");
const { connect } = require("net");

const PREFERENCES = { "marionette.port": 0, "network.dns.disabled": true, "ui.prefersReducedMotion": 1,
  "dom.w3c_touch_events.enabled": 1, "widget.gtk.overlay-scrollbars.enabled": true, "ui.useOverlayScrollbars": 1 };
/** @type {Record<string, string>} */
const KEYS = { Tab: "\uE004", Enter: "\uE007", End: "\uE010", ArrowDown: "\uE015" };
const ACTIONS = { move: "pointerMove", down: "pointerDown", up: "pointerUp" };

class Firefox {
  /** @param {string} program @param {string} profile a folder of its own */
  constructor(program, profile) {
    fs.mkdirSync(profile);
    fs.writeFileSync(`${profile}/user.js`,
      Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`).join(""));
    this.child = spawn(program, ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote",
      "--profile", profile, "--window-size=1400,1300"], { stdio: "ignore" });
    this.portFile = `${profile}/MarionetteActivePort`;
    /** @type {Map<number, (error: any, result: any) => void>} */
    this.waiting = new Map();
    this.calls = 0;
  }

  async start() {
    const port = () => fs.existsSync(this.portFile) ? Number(fs.readFileSync(this.portFile, "utf8")) : 0;
    while (!port() && this.child.exitCode === null) await new Promise(resolve => setTimeout(resolve, 100));
    this.socket = connect(port(), "127.0.0.1");
    /* A message is its length in bytes, a colon, and JSON. The first is a greeting. */
    let unread = Buffer.alloc(0);
    await new Promise(greeted => this.socket.on("data", (/** @type {unknown} */ chunk) => {
      unread = Buffer.concat([unread, chunk]);
      for (let start; (start = unread.indexOf(":") + 1);) {
        const end = start + Number(unread.toString("utf8", 0, start - 1));
        if (end > unread.length) return;
        const message = JSON.parse(unread.toString("utf8", start, end));
        unread = unread.subarray(end);
        (this.waiting.get(message[1]) || greeted)(message[2], message[3]);
      }
    }));
    await this.send("WebDriver:NewSession", {});
  }

  /** @param {string} command @param {object} parameters @returns {Promise<any>} */
  send(command, parameters) {
    const message = JSON.stringify([0, ++this.calls, command, parameters]);
    this.socket.write(`${Buffer.byteLength(message)}:${message}`);
    return new Promise((resolve, reject) => this.waiting.set(this.calls,
      (error, result) => error ? reject(new Error(error.message)) : resolve(result && result.value)));
  }

  /** @param {string} script for the browser's own window, which has the settings and the console */
  async inWindow(script) {
    await this.send("Marionette:SetContext", { value: "chrome" });
    const result = await this.send("WebDriver:ExecuteScript", { script });
    await this.send("Marionette:SetContext", { value: "content" });
    return result;
  }

  faults() {
    return this.inWindow(`const all = Services.console.getMessageArray();
      Services.console.reset();
      return all.map(String).filter(text => /JavaScript Error.*file:\\/\\//.test(text));`);
  }

  /**
   * The window cannot be as narrow as a phone, but the part of it that shows the page can.
   * @param {number} width @param {number} height
   */
  resize(width, height) {
    return this.inWindow(`Object.assign(gBrowser.selectedBrowser.style,
      { minWidth: "${width}px", maxWidth: "${width}px", minHeight: "${height}px", maxHeight: "${height}px" });
      return new Promise(window.requestAnimationFrame);`);
  }

  /** @param {string} scheme */
  setTheme(scheme) {
    return this.inWindow(`Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override",
      ${scheme === "dark" ? 0 : 1});
      return new Promise(window.requestAnimationFrame);`);
  }

  /** @param {string} url */
  load(url) {
    return this.send("WebDriver:Navigate", { url });
  }

  /**
   * As a script of the page, which sees what the others declare.
   * @param {string} expression
   */
  evaluate(expression) {
    return this.send("WebDriver:ExecuteScript", { args: [`window.evaluated = ${expression}`], script: `
      const script = Object.assign(document.createElement("script"), { text: arguments[0] });
      document.head.appendChild(script).remove();
      return window.evaluated;` });
  }

  /** @param {import("./tab").Box} box */
  async capture({ x, y, width, height }) {
    const element = await this.evaluate(`document.elementFromPoint(${x + width / 2}, ${y + height / 2})`);
    return this.send("WebDriver:TakeScreenshot", { id: Object.values(element)[0], full: false, scroll: false });
  }

  /** @param {object} source of input, with its actions */
  async perform(source) {
    await this.send("WebDriver:PerformActions", { actions: [source] });
    await this.send("WebDriver:ReleaseActions", {}); /* or two clicks in a row would be a double one */
  }

  /** @param {"mouse" | "touch"} pointerType @param {import("./tab").Step[]} steps */
  point(pointerType, steps) {
    return this.perform({ type: "pointer", id: pointerType, parameters: { pointerType },
      actions: steps.map(step => ({ ...step, type: ACTIONS[step.type], button: 0 })) });
  }

  /** @param {string} key */
  type(key) {
    return this.perform({ type: "key", id: "keys",
      actions: ["keyDown", "keyUp"].map(type => ({ type, value: KEYS[key] || key })) });
  }

  async close() {
    const ended = new Promise(resolve => this.child.once("exit", resolve));
    await this.send("Marionette:Quit", {});
    await ended;
  }
}

module.exports = { Firefox };
