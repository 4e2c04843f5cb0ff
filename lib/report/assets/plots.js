/* A run's columns against time. The plots share the player's time, and their legends show the values there. */
/* global add, readJson, readBlock, indexAt, Marks, Panels */
/* exported Plots */
"use strict";

/** @typedef {{label: string, column: number, bound?: boolean, excursions?: number}} Column */
/** @typedef {{title: string, shown: boolean, fromStart: boolean, entries: number, series: Column[]}} Family */

const RUN_PLOT_HEIGHT = 120;
const HOVER_LASTS = 1500; /* milliseconds after the mouse has come to rest, while the run plays */

class Plots extends Panels {
  /** @param {Element} section @param {Player | undefined} player */
  constructor(section, player) {
    /** @type {{values: number, width: number, thinned: boolean, note: string, families: Family[]}} */
    const data = readJson(/** @type {Element} */ (section.querySelector(".columns")));
    const values = new Float64Array(readBlock(data.values)), times = values.filter((_, i) => i % data.width === 0);
    const first = times[0] || 0, last = times[times.length - 1];
    super(section, [first, last > first ? last : first + 1], "Whole run");
    this.player = player;
    this.values = values;
    this.width = data.width;
    this.times = times;
    this.caption = data.thinned ? "values near" : "values at";
    this.focus = first; /* the present time */
    this.hovered = NaN;
    this.hoverEnds = 0;
    this.beforeClick = { t: first, playing: false };
    /** @type {Map<Plot, HTMLElement[]>} */
    this.cursors = new Map();

    this.clock = add(section, "p", { className: "hint moment" });
    this.shading = add(section, "p", { className: "hint shading", textContent:
      "Shading is motion between the rows, which the lines and the animation miss. A shorter --every shows it." });
    const events = section.querySelector(".events");
    this.marks = events && new Marks(section, events, this);
    if (this.marks) this.instants = this.marks.times;
    const chooser = add(section, "details", { className: "chooser" });
    add(chooser, "summary", { textContent: "Columns" });
    const choices = add(chooser, "div", { className: "choices" });
    for (const family of data.families) this.offer(family, add(choices, "label"), add(section, "div"));
    add(section, "p", { className: "hint advice", textContent: "Click to go to a time; drag to zoom." });
    if (data.note) add(section, "p", { className: "hint", textContent: data.note });
    if (player) player.followers.push(t => this.follow(t));
  }

  /**
   * Makes a plot when first shown.
   * @param {Family} family @param {Element} label @param {HTMLElement} element
   */
  offer(family, label, element) {
    const box = add(label, "input", { type: "checkbox", checked: family.shown, onchange: () => {
      update();
      this.draw();
    } });
    label.append(` ${family.title}`);
    const update = () => {
      element.hidden = !box.checked;
      if (!box.checked || element.firstChild) return;
      const style = { xLabel: "t", height: RUN_PLOT_HEIGHT, entries: family.entries };
      const plot = this.add(element, style, this.seriesOf(family));
      this.cursors.set(plot, ["cursor", "cursor hover"].map(className => add(plot.area, "div", { className })));
    };
    update();
  }

  /** @param {Family} family @returns {Series[]} */
  seriesOf({ series, fromStart }) {
    const { values, width, times } = this;
    return series.map(({ label, column, bound, excursions }, index) => {
      const zero = fromStart ? values[column] : 0, high = times.map((_, row) => values[row * width + column] - zero);
      const shade = excursions === undefined ? undefined : Plots.shadeOf(excursions, zero, index);
      return { name: label, kind: "line", colour: index, bound, x: times, low: high, high, shade };
    });
  }

  /**
   * A band from a block of excursions, each of which is from, to, low and high.
   * @param {number} block @param {number} zero @param {number} colour @returns {Series}
   */
  static shadeOf(block, zero, colour) {
    const numbers = new Float64Array(readBlock(block));
    /** @type {number[][]} */
    const points = [];
    for (let at = 0; at < numbers.length; at += 4) {
      const [from, to, low, high] = numbers.subarray(at, at + 4);
      if (at && numbers[at - 3] < from) points.push([NaN, NaN, NaN]);
      points.push([from, low - zero, high - zero], [to, low - zero, high - zero]);
    }
    const [x, low, high] = [0, 1, 2].map(i => Float64Array.from(points, point => point[i]));
    return { name: null, kind: "band", colour, x, low, high };
  }

  draw(plots = this.plots) {
    super.draw(plots);
    this.shading.hidden = !this.plots.some(({ element, series }) =>
      element.offsetParent && series.some(each => each.shade && !each.hidden));
    this.mark();
  }

  /** Puts the cursors in place, and reads the row that is nearest to the mouse, or else to the present time. */
  mark() {
    const { times, focus, hovered } = this, shown = Number.isNaN(hovered) ? focus : hovered;
    const before = indexAt(times, shown), row = before + Number(times[before + 1] - shown < shown - times[before]);
    if (this.marks) this.marks.tell(shown);
    if (!times.length) return;
    this.cursors.forEach((cursors, { x, y, legend }) => {
      [focus, hovered].forEach((time, i) => {
        cursors[i].hidden = !(time >= x.from && time <= x.to);
        cursors[i].style.transform = `translateX(${x.place(time)}px)`;
      });
      legend.show(series => y.spell(series.high[row]));
    });
    this.clock.textContent = `${this.caption} t = ${Number(times[row].toPrecision(9))}`;
  }

  /**
   * When the time moves, the legends and the window go with it.
   * @param {number} t
   */
  follow(t) {
    if (t === this.focus) return;
    const [low, high] = this.window, playing = this.player && this.player.playing;
    this.focus = t;
    if (!playing || performance.now() > this.hoverEnds) this.hovered = NaN;
    if (t < low || t > high) this.setWindow(playing ? t : t - (high - low) / 2, high - low);
    else this.mark();
  }

  /** @param {number} t */
  seek(t, playing = false) {
    if (Number.isNaN(t)) return;
    if (this.player) {
      this.player.play(playing);
      this.player.seek(t);
    }
    this.follow(t);
  }

  /** @param {Plot} plot @param {number[] | null} place */
  point(plot, place) {
    this.hovered = place ? plot.x.valueAt(place[0]) : NaN;
    this.hoverEnds = this.player && this.player.playing ? performance.now() + HOVER_LASTS : 0;
    this.mark();
  }

  /** @param {Plot} plot @param {number[]} place */
  click(plot, place) {
    this.beforeClick = { t: this.focus, playing: Boolean(this.player && this.player.playing) };
    this.seek(plot.x.valueAt(place[0]));
  }

  /** Its first click has moved the time, which goes back. */
  doubleClick() {
    super.doubleClick();
    this.seek(this.beforeClick.t, this.beforeClick.playing);
  }

  /**
   * Pauses, or the window would at once leave what was chosen.
   * @param {Plot} plot @param {(number[] | null)[]} spans
   */
  select(plot, spans) {
    if (this.player && spans[0]) this.seek(this.player.t);
    super.select(plot, spans);
  }
}
