/* Plots of columns against time, by dygraphs. They share one time window, and the player's cursor. */
/* global add, addButton, readJson, readBlock, colour, seriesColour, clamp, indexAt, brief, onTheme, Marks */
/* exported Plots */
"use strict";

/** @typedef {{label: string, column: number, bound?: boolean}} Series */
/** @typedef {{title: string, shown: boolean, fromStart: boolean, series: Series[]}} Family */

const SERIES_AT_FIRST = 8;

/** One family of columns, with a legend that shows their values and turns each on and off. */
class Panel {
  /** @param {Plots} plots @param {HTMLElement} element @param {Family} family */
  constructor(plots, element, family) {
    this.plots = plots;
    this.element = element;
    this.family = family;
    const legend = add(element, "div", { className: "legend" });
    this.readouts = family.series.map((series, index) => {
      const button = addButton(legend, series.label, () => {
        const visible = !this.graph.visibility()[index];
        this.graph.setVisibility(index, visible);
        button.setAttribute("aria-pressed", String(visible));
      });
      button.setAttribute("aria-pressed", String(index < SERIES_AT_FIRST));
      button.style.color = `var(--${seriesColour(index)})`;
      return add(button, "span");
    });
    const chart = add(element, "div", { className: "chart" });
    const rows = Array.from(plots.times, (t, row) => [t, ...family.series.map(series => this.value(series, row))]);
    this.graph = new Dygraph(add(chart, "div"), rows, this.options());
    this.cursors = ["cursor", "cursor hover"].map(className => add(chart, "div", { className, hidden: true }));
    chart.onmousemove = event => plots.hover(this.graph.toDataXCoord(event.x - chart.getBoundingClientRect().x));
    chart.onmouseleave = () => plots.hover(NaN);
    onTheme(() => this.graph.updateOptions(this.colours()));
  }

  /** @param {Series} series @param {number} row */
  value(series, row) {
    const { values, width } = this.plots;
    return values[row * width + series.column] - (this.family.fromStart ? values[series.column] : 0);
  }

  /** How often the first series changes direction. */
  turns() {
    const values = this.plots.times.map((_, row) => this.value(this.family.series[0], row));
    return values.filter((value, row) => (value - values[row - 1]) * (values[row + 1] - value) < 0).length;
  }

  colours() {
    return { colors: this.family.series.map((_, index) => colour(seriesColour(index))),
      gridLineColor: colour("rule"), axisLineColor: colour("faint") };
  }

  options() {
    const { plots, family } = this, { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    /** @param {number} value */
    const axisLabelFormatter = value => brief(value, 10);
    return {
      ...this.colours(),
      labels: ["t", ...family.series.map((_, index) => String(index))], /* dygraphs would read names as markup */
      series: Object.fromEntries(family.series.map((series, index) =>
        [index, series.bound ? { strokePattern: Dygraph.DASHED_LINE, strokeWidth: 1 } : {}])),
      visibility: family.series.map((_, index) => index < SERIES_AT_FIRST),
      strokeWidth: this.turns() > 500 ? 1 : 1.5, /* a wide line that zigzags is slow to draw */
      legend: "never", highlightCircleSize: 0, yRangePad: 6, rightGap: 14,
      drawPoints: plots.times.length < 3,
      dateWindow: plots.window,
      axes: { x: { axisLabelFormatter }, y: { axisLabelFormatter, axisLabelWidth: 56, pixelsPerLabel: 15 } },
      /* No touch gestures, so that a finger scrolls the page. */
      interactionModel: { mousedown, willDestroyContextMyself, dblclick: () => plots.zoom(Infinity) },
      underlayCallback: plots.marks && plots.marks.draw.bind(plots.marks),
      clickCallback: () => plots.seek(plots.hovered),
      drawCallback: (/** @type {any} */ graph, /** @type {boolean} */ first) =>
        first || plots.setWindow(graph.xAxisRange()),
    };
  }

  /** @param {number} t @param {number} hovered a time, or NaN */
  mark(t, hovered) {
    const [low, high] = this.plots.window, { times } = this.plots, shown = Number.isNaN(hovered) ? t : hovered;
    [t, hovered].forEach((time, i) => {
      this.cursors[i].hidden = !(time >= low && time <= high);
      this.cursors[i].style.left = `${this.graph.toDomXCoord(time)}px`;
    });
    const before = indexAt(times, shown), row = before + Number(times[before + 1] - shown < shown - times[before]);
    this.family.series.forEach((series, i) => { this.readouts[i].textContent = brief(this.value(series, row), 6); });
    return times[row];
  }
}

class Plots {
  /** @param {Element} section @param {Player | undefined} player */
  constructor(section, player) {
    /** @type {{values: number, width: number, thinned: boolean, note: string, families: Family[]}} */
    const data = readJson(/** @type {Element} */ (section.querySelector(".columns")));
    this.player = player;
    this.values = new Float64Array(readBlock(data.values));
    this.width = data.width;
    this.caption = data.thinned ? "values near" : "values at";
    this.times = this.values.filter((_, index) => index % this.width === 0);
    const first = this.times[0], last = this.times[this.times.length - 1];
    this.whole = this.window = [first, last > first ? last : first + 1];
    this.t = first;
    this.hovered = NaN;
    /** @type {Panel[]} */
    this.panels = [];

    const row = add(section, "div", { className: "controls" });
    addButton(row, "Zoom in", () => this.zoom(0.5));
    addButton(row, "Zoom out", () => this.zoom(2));
    addButton(row, "Whole run", () => this.zoom(Infinity));
    this.clock = add(row, "span", { className: "hint" });
    const events = section.querySelector(".events");
    this.marks = events && new Marks(section, events, this);
    const chooser = add(section, "details");
    add(chooser, "summary", { textContent: "Columns" });
    const choices = add(chooser, "div", { className: "choices" });
    for (const family of data.families) this.offer(family, add(choices, "label"), add(section, "div"));
    add(section, "p", { className: "hint", textContent: `Click to go to a time; drag to zoom. ${data.note}` });
    if (player) player.followers.push(t => this.follow(t));
    this.mark();
  }

  /**
   * Makes a panel when first shown.
   * @param {Family} family @param {Element} label @param {HTMLElement} element
   */
  offer(family, label, element) {
    const box = add(label, "input", { type: "checkbox", checked: family.shown });
    label.append(` ${family.title}`);
    const update = () => {
      element.hidden = !box.checked;
      if (box.checked && !element.firstChild) this.panels.push(new Panel(this, element, family));
      else if (box.checked) this.panels.forEach(panel => panel.graph.resize());
      this.mark();
    };
    box.onchange = update;
    update();
  }

  mark() {
    if (this.marks) this.marks.tell(Number.isNaN(this.hovered) ? this.t : this.hovered);
    for (const panel of this.panels.filter(each => !each.element.hidden))
      this.clock.textContent = `${this.caption} t = ${brief(panel.mark(this.t, this.hovered), 6)}`;
  }

  /**
   * A paused player that is moved out of the window takes the window along.
   * @param {number} t
   */
  follow(t) {
    const [low, high] = this.window, moved = t !== this.t;
    this.t = t;
    if (moved && this.player && !this.player.playing && (t < low || t > high)) this.zoom(1);
    this.mark();
  }

  /** @param {number} t */
  hover(t) {
    this.hovered = clamp(t, this.window[0], this.window[1]);
    this.mark();
  }

  /** @param {number} t */
  seek(t) {
    if (Number.isNaN(t)) return;
    if (this.player) {
      this.player.play(false);
      this.player.seek(t);
    }
    this.follow(t);
  }

  /**
   * Scales the window about the cursor.
   * @param {number} factor
   */
  zoom(factor) {
    const [first, last] = this.whole;
    const length = clamp((this.window[1] - this.window[0]) * factor, (last - first) * 1e-6, last - first);
    const low = clamp(this.t - length / 2, first, last - length);
    this.setWindow([low, low + length]);
  }

  /** @param {number[]} window */
  setWindow(window) {
    if (window[0] !== this.window[0] || window[1] !== this.window[1]) {
      this.window = window;
      for (const panel of this.panels) panel.graph.updateOptions({ dateWindow: window, valueRange: null });
    }
    this.mark();
  }
}
