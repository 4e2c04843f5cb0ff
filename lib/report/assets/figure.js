/* A figure that page_figure wrote. Pointing at a plot, or tapping it, tells of the nearest point. */
/* global add, readJson, readBlock, padRange, extentOf, Panels */
/* exported showFigure */
"use strict";

/** @typedef {PlotStyle & {sharesX: boolean, series: (Series & {points: number})[]}} PanelData */
/** @typedef {{x: number, title: string}} Instant */

const NEAR_INSTANT = 6; /* pixels */

class FigurePanels extends Panels {
  /** @param {Element} parent @param {PanelData[]} panels @param {Instant[]} marks */
  constructor(parent, panels, marks) {
    const all = panels.flatMap(panel => panel.series), { logX = false } = panels[0], range = extentOf(all).x;
    if (!logX && panels.some(panel => panel.origin)) range.splice(0, 2, Math.min(range[0], 0), Math.max(range[1], 0));
    const hasMarkers = all.some(series => series.kind !== "line" && series.kind !== "band");
    super(parent, padRange(range, logX, hasMarkers ? 0.04 : 0), "Whole plot");
    this.marks = marks;
    this.instants = marks.map(mark => logX ? Math.log10(mark.x) : mark.x);
    this.reading = add(parent, "div", { className: "reading", hidden: true });
    this.ring = add(parent, "div", { className: "ring", hidden: true });
    for (const panel of panels) this.add(parent, panel, panel.series);
  }

  draw(plots = this.plots) {
    super.draw(plots);
    this.reading.hidden = this.ring.hidden = true;
  }

  /** @param {Plot} plot @param {number[] | null} place */
  point(plot, place) {
    const found = place && FigurePanels.nearest(plot, place), { x, y, style } = plot;
    this.reading.hidden = this.ring.hidden = !found;
    if (!found) return;
    const { series, i, value } = found, ends = new Set([series.low[i], series.high[i]].map(end => y.spell(end)));
    const mark = this.marks[this.instants.findIndex(at => Math.abs(x.place(at) - place[0]) < NEAR_INSTANT)];
    this.reading.textContent = `${series.name || style.yLabel || "y"}: ${Array.from(ends).join(" to ")} ` +
      `at ${style.xLabel || "x"} = ${x.spell(series.x[i])}${mark ? `; ${mark.title}` : ""}`;
    this.reading.classList.toggle("low", y.place(value) > y.pixels / 2);
    this.ring.style.left = `${x.place(series.x[i])}px`;
    this.ring.style.bottom = `${y.place(value)}px`;
    if (this.ring.parentElement !== plot.area) plot.area.append(this.ring, this.reading);
  }

  /** @param {Plot} plot @param {number[]} place */
  click(plot, place) {
    this.focus = plot.x.valueAt(place[0]);
    this.point(plot, place);
  }

  /** @param {Plot} plot @param {number[]} place */
  static nearest({ x, y, drawn }, place) {
    let found = null, least = Infinity;
    for (const series of drawn.keys())
      for (const values of new Set([series.low, series.high]))
        for (let i = 0; i < values.length; i++) {
          const value = values[i], distance = Math.hypot(x.place(series.x[i]) - place[0], y.place(value) - place[1]);
          if (!(distance <= least && series.x[i] >= x.from && series.x[i] <= x.to && value >= y.from && value <= y.to))
            continue;
          found = { series, i, value };
          least = distance;
        }
    return found;
  }
}

/** @param {Element} script */
function showFigure(script) {
  /** @type {{panels: PanelData[], marks: Instant[]}} */
  const { panels, marks } = readJson(script);
  for (const { series: all, logX, logY } of panels)
    for (const series of all) {
      const numbers = new Float64Array(readBlock(series.points)), isBand = series.kind === "band";
      const count = numbers.length / (isBand ? 3 : 2);
      /** @param {number} index @param {boolean} [log] */
      const column = (index, log) => numbers.slice(index * count, (index + 1) * count).map(log ? Math.log10 : Number);
      series.x = column(0, logX);
      series.high = column(1, logY);
      series.low = isBand ? column(2, logY) : series.high;
    }
  const holder = document.createElement("div");
  script.after(holder);
  while (panels.length)
    new FigurePanels(holder, panels.splice(0, 1 + panels.findIndex(panel => !panel.sharesX)), marks);
}
