/* A run's events: marks on the plots, and a line that tells of those nearest to the cursor. */
/* global add, addButton, readJson, readBlock, colour, indexAt, brief */
/* exported Marks */
"use strict";

const MOST_MARK_LINES = 40, MOST_MARKS_TOLD = 4;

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
    const row = add(section, "div", { className: "controls" });
    addButton(row, "Previous event", () => plots.seek(Number(this.times.filter(t => t < plots.t).pop())));
    addButton(row, "Next event", () => plots.seek(Number(this.times.find(t => t > plots.t))));
    this.line = add(section, "p", { className: "hint told" });
  }

  /**
   * A short stroke for each column of pixels that holds an event. While they are few, a line goes on through the plot.
   * @param {CanvasRenderingContext2D} pen @param {{y: number, h: number}} area @param {any} graph
   */
  draw(pen, area, graph) {
    const [low, high] = graph.xAxisRange();
    const columns = new Set(this.times.filter(t => t >= low && t <= high).map(t => Math.floor(graph.toDomXCoord(t))));
    pen.save();
    pen.fillStyle = colour("faint");
    for (const x of columns) pen.fillRect(x, area.y, 1, 6);
    pen.globalAlpha = 0.3;
    if (columns.size <= MOST_MARK_LINES) for (const x of columns) pen.fillRect(x, area.y, 1, area.h);
    pen.restore();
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
      `Nearest event, at t = ${brief(nearest, 6)}: ${parts.join("; ")}${others ? `; and ${others} more` : ""}`;
  }
}
