/* The names of a plot's series. It chooses which are drawn, says how many are, and can show a value beside each. */
/* global add, addButton, drawKey */
/* exported Legend */
"use strict";

const FEW_SERIES = 8; /* more get All, None and Only */

class Legend {
  /** @param {Element} parent @param {Plot} plot */
  constructor(parent, plot) {
    this.plot = plot;
    this.series = plot.series.filter(series => series.name !== null);
    this.total = plot.style.entries || this.series.length;
    this.lacking = this.total > plot.series.length ? `; --columns chooses beyond the first ${plot.series.length}` : "";
    const picker = add(parent, "div",
      { className: "controls picker", hidden: this.total <= FEW_SERIES && !this.lacking });
    this.count = add(picker, "span", { className: "count" });
    addButton(picker, "All", () => this.choose(() => true));
    addButton(picker, "None", () => this.choose(() => false));
    const only = add(picker, "select", { title: "Draw only one" });
    for (const name of ["Only…", ...this.series.map(series => series.name)]) add(only, "option", { textContent: name });
    only.onchange = () => this.choose(series => series === this.series[only.selectedIndex - 1], only.selectedIndex);
    this.only = only;

    const list = add(parent, "div", { className: "legend" });
    this.entries = this.series.map(series => {
      const button = addButton(list, "", () => this.choose(each => each === series ? !!each.hidden : !each.hidden));
      drawKey(button, series);
      button.append(String(series.name));
      button.onpointerenter = event => event.pointerType === "mouse" && plot.highlight(series);
      button.onpointerleave = () => plot.highlight();
      return { series, button, value: add(button, "span") };
    });
    this.update();
  }

  /** @param {(series: Series) => boolean} isDrawn */
  choose(isDrawn, option = 0) {
    for (const series of this.series) series.hidden = !isDrawn(series);
    this.only.selectedIndex = option;
    this.update();
    this.plot.panels.draw([this.plot]);
  }

  update() {
    for (const { series, button } of this.entries) button.setAttribute("aria-pressed", String(!series.hidden));
    const drawn = this.series.filter(series => !series.hidden).length;
    this.count.textContent = `${drawn} of ${this.total} drawn${this.lacking}`;
  }

  /**
   * The room for a value only grows, so that the entries stand still.
   * @param {(series: Series) => string} valueOf
   */
  show(valueOf) {
    for (const { series, value } of this.entries) {
      const text = value.textContent = series.hidden ? "" : valueOf(series);
      if (text.length > (parseInt(value.style.width) || 0)) value.style.width = `${text.length}ch`;
    }
  }
}
