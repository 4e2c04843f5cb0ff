/* A run's events: their times, buttons that go to them, and a line that tells of those nearest to the cursor. */
/* global add, addButton, readJson, readBlock, indexAt, brief */
/* exported Marks */
"use strict";

const MOST_MARKS_TOLD = 4;

class Marks {
  /** @param {Element} section @param {Element} script @param {Plots} plots */
  constructor(section, script, plots) {
    /** @type {{values: number, labels: string[]}} */
    const { values, labels } = readJson(script), numbers = new Float64Array(readBlock(values));
    this.events = Array.from({ length: numbers.length / 4 }, (_, i) => {
      const [t, impulse, label, others] = numbers.subarray(4 * i, 4 * i + 4);
      return { t, impulse, label: labels[label], others };
    });
    this.times = this.events.map(event => event.t);
    const row = add(section, "div", { className: "controls options" });
    addButton(row, "Previous event", () => plots.seek(Number(this.times.filter(t => t < plots.focus).pop())));
    addButton(row, "Next event", () => plots.seek(Number(this.times.find(t => t > plots.focus))));
    this.line = add(section, "p", { className: "hint told" });
  }

  /** @param {number} t */
  tell(t) {
    const { times } = this, before = indexAt(times, t);
    const nearest = times[before + Number(times[before + 1] - t < t - times[before])];
    const last = indexAt(times, nearest);
    let first = last;
    while (times[first - 1] === nearest) first--;
    const all = this.events.slice(first, last + 1), told = all.slice(0, MOST_MARKS_TOLD);
    const others = all.reduce((sum, event) => sum + event.others, all.length - told.length);
    const parts = told.map(({ label, impulse }) => impulse ? `${label}, impulse ${brief(impulse, 6)}` : label);
    this.line.textContent =
      `Nearest event, at t = ${brief(nearest, 7)}: ${parts.join("; ")}${others ? `; and ${others} more` : ""}`;
  }
}
