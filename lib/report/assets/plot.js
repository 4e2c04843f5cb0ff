/* One panel: its legend, its axes and its series. The lines are SVG and the labels HTML, so both follow the theme,
 * and the text keeps its size at any width. */
/* global add, addSvg, brief, Axis, padRange, Legend, drawSeries, extentOf */
/* exported Plot */
"use strict";

/**
 * As panel_style in figure.h. `entries` is the size of the array that it shows, which may have lost its last ones.
 * @typedef {{title?: string, xLabel?: string, yLabel?: string, logX?: boolean, logY?: boolean, origin?: boolean,
 *   height: number, entries?: number}} PlotStyle
 */

const MOST_MARK_LINES = 40;
const MOST_DRAWN_WHOLE = 16, DRAWN_OF_MORE = 8; /* entries of an array, at first */

class Plot {
  /** @param {Element} parent @param {Panels} panels @param {PlotStyle} style @param {Series[]} series */
  constructor(parent, panels, style, series) {
    this.panels = panels;
    this.style = style;
    this.series = series;
    if (style.entries && series.length > MOST_DRAWN_WHOLE)
      for (const each of series.slice(DRAWN_OF_MORE)) each.hidden = true;
    this.element = add(parent, "div", { className: "plot" });
    if (style.title) add(this.element, "h3", { textContent: style.title });
    this.legend = new Legend(this.element, this);
    const yLabel = add(this.element, "div", { className: "label y" });
    const chart = add(this.element, "div", { className: "chart" });
    const yTicks = add(chart, "div", { className: "axis y" });
    this.area = add(chart, "div", { className: "area" });
    this.area.style.height = `${style.height}px`;
    this.parts = { y: { label: yLabel, ticks: yTicks },
      x: { ticks: add(chart, "div", { className: "axis x" }), label: add(chart, "div", { className: "label x" }) } };
    const name = style.title || style.yLabel || series.map(each => each.name)[0] || "values";
    this.svg = addSvg(this.area, "svg", { role: "img", "aria-label": `A plot of ${name}` });
    /** @type {number[] | null} */
    this.yWindow = null;
    this.x = this.y = new Axis([0, 1], false, 1, false);
    /** @type {Map<Series, SVGElement>} */
    this.drawn = new Map();
  }

  /** @param {number} width of the area */
  draw(width) {
    const { style, panels, svg } = this, shown = this.series.filter(series => !series.hidden);
    let range = extentOf(shown, panels.window).y;
    if (style.origin && !style.logY && panels.window === panels.whole)
      range = [Math.min(range[0], 0), Math.max(range[1], 0)];
    const x = this.x = new Axis(panels.window, !!style.logX, width, false);
    const y = this.y = new Axis(this.yWindow || padRange(range, !!style.logY, 0.06), !!style.logY, style.height, true);
    this.label(this.parts.x, x, "left", style.xLabel);
    this.label(this.parts.y, y, "bottom", style.yLabel);

    /** @param {number} value */
    const upright = (value, length = y.pixels) => `M${Math.floor(x.place(value)) + 0.5} 0v${length}`;
    /** @param {number} value */
    const level = value => `M0 ${Math.floor(y.pixels - y.place(value)) + 0.5}h${x.pixels}`;
    /** @param {string} name @param {Iterable<string>} lines */
    const rule = (name, lines) => addSvg(svg, "path", { class: name, d: Array.from(lines).join("") });
    svg.replaceChildren();
    this.drawn = new Map(shown.map(series => [series, drawSeries(svg, series, x, y)]));
    rule("grid", [...x.ticks.map(tick => upright(tick.at)), ...y.ticks.map(tick => level(tick.at))]);
    if (style.origin) rule("origin", [!x.log && x.from < 0 && x.to > 0 ? upright(0) : "",
      !y.log && y.from < 0 && y.to > 0 ? level(0) : ""]);
    const instants = panels.instants.filter(at => at >= x.from && at <= x.to);
    const strokes = new Set(instants.map(at => upright(at, 6)));
    rule("instants", strokes);
    if (strokes.size <= MOST_MARK_LINES) rule("instants long", new Set(instants.map(at => upright(at))));
  }

  /**
   * @param {{label: HTMLElement, ticks: HTMLElement}} part @param {Axis} axis @param {"left" | "bottom"} side
   * @param {string} [name]
   */
  label(part, axis, side, name) {
    const offset = axis.offset && `difference from ${brief(axis.offset, 15)}`;
    part.label.textContent = [name, offset].filter(Boolean).join(", ");
    part.ticks.replaceChildren();
    for (const tick of axis.ticks)
      add(part.ticks, "span", { textContent: tick.label }).style[side] = `${100 * axis.place(tick.at) / axis.pixels}%`;
  }

  /**
   * Fades all other series, or none.
   * @param {Series} [chosen]
   */
  highlight(chosen) {
    this.drawn.forEach((group, series) =>
      group.classList.toggle("faded", !!chosen && this.drawn.has(chosen) && series !== chosen));
  }

  /**
   * Where a pointer is, in pixels along each axis.
   * @param {MouseEvent} event
   */
  placeOf(event) {
    const box = this.area.getBoundingClientRect();
    return [event.clientX - box.left, box.bottom - event.clientY];
  }
}
