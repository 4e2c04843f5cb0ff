/* Plots that share an x axis, and how a mouse, a finger and the buttons zoom them. */
/* global add, addButton, clamp, onLayout, Plot */
/* exported Panels */
"use strict";

const LEAST_DRAG = 8; /* pixels; less is a click */
const SLANT = 3; /* a drag this many times longer one way than the other zooms only that way */
const DEEPEST_ZOOM = 1e-6; /* of a range; and the same again of its values, so that its ends stay apart */

/** A subclass says what pointing and clicking mean. */
class Panels {
  /** @param {Element} parent @param {number[]} whole the range of x @param {string} wholeName for its button */
  constructor(parent, whole, wholeName) {
    this.whole = this.window = whole;
    /** Where the buttons zoom to. */
    this.focus = whole[0] / 2 + whole[1] / 2;
    /** @type {Plot[]} */
    this.plots = [];
    /** @type {number[]} */
    this.instants = [];
    this.controls = add(parent, "div", { className: "controls zoom" });
    addButton(this.controls, "Zoom in", () => this.zoom(0.5));
    addButton(this.controls, "Zoom out", () => this.zoom(2));
    addButton(this.controls, wholeName, () => this.zoom(Infinity));
    onLayout(() => this.draw());
  }

  /** @param {Element} parent @param {PlotStyle} style @param {Series[]} series */
  add(parent, style, series) {
    const plot = new Plot(parent, this, style, series), { area } = plot;
    const box = add(area, "div", { className: "selection", hidden: true });
    /** @type {number[] | null} */
    let start = null;
    let dragged = false;
    area.onpointerdown = event => {
      dragged = false;
      start = event.button ? null : plot.placeOf(event);
      if (start) area.setPointerCapture(event.pointerId);
    };
    area.onpointermove = event => {
      const place = plot.placeOf(event), spans = start && Panels.spans(plot, start, place);
      box.hidden = !spans;
      if (event.pointerType !== "touch") this.point(plot, place);
      if (!spans) return;
      const [across, up] = [spans[0] || [0, plot.x.pixels], spans[1] || [0, plot.y.pixels]];
      box.style.inset = [plot.y.pixels - up[1], plot.x.pixels - across[1], up[0], across[0]].join("px ") + "px";
    };
    area.onpointerup = area.onpointercancel = event => {
      const spans = start && event.type === "pointerup" && Panels.spans(plot, start, plot.placeOf(event));
      start = null;
      box.hidden = true;
      dragged = Boolean(spans);
      if (spans) this.select(plot, spans);
    };
    area.onpointerleave = event => event.pointerType !== "touch" && this.point(plot, null);
    area.onclick = event => dragged || event.detail > 1 || this.click(plot, plot.placeOf(event));
    area.ondblclick = () => this.doubleClick();
    this.plots.push(plot);
    return plot;
  }

  /**
   * The pixels that a drag covers along each axis, or null for an axis that it leaves alone.
   * @param {Plot} plot @param {number[]} start @param {number[]} end
   */
  static spans(plot, start, end) {
    const spans = [plot.x, plot.y].map((axis, i) =>
      [Math.min(start[i], end[i]), Math.max(start[i], end[i])].map(place => clamp(place, 0, axis.pixels)));
    const lengths = spans.map(span => span[1] - span[0]), longest = Math.max(...lengths);
    return longest < LEAST_DRAG ? null : spans.map((span, i) => lengths[i] * SLANT > longest ? span : null);
  }

  /** @param {Plot} plot @param {(number[] | null)[]} spans */
  select(plot, [across, up]) {
    /** @param {Axis} axis @param {number[]} span */
    const narrow = (axis, span) => {
      const [from, to] = span.map(place => axis.valueAt(place));
      return to - from > DEEPEST_ZOOM ** 2 * Math.abs(to) ? [from, to] : [axis.from, axis.to];
    };
    if (up) plot.yWindow = narrow(plot.y, up);
    if (across) this.window = narrow(plot.x, across);
    this.draw();
  }

  /**
   * Scales the window about the focus, or about its middle if that is out of view. Zooming out frees each y axis.
   * @param {number} factor
   */
  zoom(factor) {
    const [low, high] = this.window, [first, last] = this.whole;
    const least = DEEPEST_ZOOM * Math.max(last - first, DEEPEST_ZOOM * Math.abs(last));
    const length = Math.max((high - low) * factor, least);
    if (factor > 1) for (const plot of this.plots) plot.yWindow = null;
    this.setWindow((this.focus >= low && this.focus <= high ? this.focus : low / 2 + high / 2) - length / 2, length);
  }

  /** @param {number} from @param {number} length */
  setWindow(from, length) {
    const [first, last] = this.whole, low = clamp(from, first, last - length);
    this.window = length < last - first ? [low, low + length] : this.whole;
    this.draw();
  }

  /** All are measured before any is drawn, so that the page is laid out once. */
  draw(plots = this.plots) {
    plots.map(plot => plot.area.clientWidth).forEach((width, i) => width && plots[i].draw(width));
  }

  /** @param {Plot} _plot @param {number[] | null} _place of a mouse, or null when it has left */
  point(_plot, _place) {}

  /** @param {Plot} _plot @param {number[]} _place */
  click(_plot, _place) {}

  doubleClick() {
    this.zoom(Infinity);
  }
}
