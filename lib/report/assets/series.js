/* How a series looks, and its points as SVG. */
/* global addSvg, clamp */
/* exported drawSeries, drawKey, extentOf, isJoined */
"use strict";

/**
 * `kind` is "line", "marked line", "dots", "crosses" or "band". `low` is `high`, but in a band. A NaN leaves a gap.
 * `shade` is a band of what a line misses.
 * @typedef {{name: string | null, kind: string, colour: number, marker?: number, strength?: number, bound?: boolean,
 *   hidden?: boolean, x: Float64Array, low: Float64Array, high: Float64Array, shade?: Series}} Series
 */

const THEME_COLOURS = 8, GOLDEN_ANGLE = 137.508;
const DASHES = ["none", "6 4", "1 4", "8 4 1 4"];
const MARKERS = ["m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3-3h6v6h-6z", "m0-5l4.5 8h-9z",
  "m0-5l4 5l-4 5l-4-5z", "m0 5l4.5-8h-9z", "m-1-4.5h2v3.5h3.5v2h-3.5v3.5h-2v-3.5h-3.5v-2h3.5z"];
const CROSS = "m-4-4l8 8m0-8l-8 8", SMALL_DISC = "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0";
const MANY_POINTS = 200; /* in view: discs are then small, so that they do not merge */
const ZIGZAG = 30; /* widths of the plot: a longer line is thin, since a wide one is slow to draw */
const FAR = 1e6; /* pixels: browsers lose a path that goes further */

/** @param {Series} series */
function isJoined(series) {
  return series.kind !== "dots" && series.kind !== "crosses";
}

/**
 * Past the theme's colours, hues a golden angle apart never repeat, and each eight have other dashes.
 * @param {Element} svg @param {Series} series @param {string} outline @param {number[][]} points to mark
 */
function addLook(svg, series, outline, points, width = 1.5) {
  const { colour, kind, bound, marker = 0, strength = 0 } = series, group = addSvg(svg, "g");
  group.style.color = colour < THEME_COLOURS ? `var(--c${colour})` :
    `oklch(var(--lightness) 0.15 ${colour * GOLDEN_ANGLE % 360})`;
  if (kind === "band")
    addSvg(group, "path", { d: outline }).style.fill =
      `color-mix(in srgb, currentColor ${100 * strength}%, var(--paper))`;
  if (kind === "band" ? strength === 1 : isJoined(series))
    addSvg(group, "path", { d: outline, class: "line", "stroke-width": bound ? 1 : width,
      "stroke-dasharray": DASHES[bound ? 1 : Math.floor(colour / THEME_COLOURS) % DASHES.length] });
  const shape = kind === "crosses" ? CROSS :
    !marker && points.length > MANY_POINTS ? SMALL_DISC : MARKERS[marker % MARKERS.length];
  if (kind !== "line" && kind !== "band")
    addSvg(group, "path", { d: points.map(point => `M${point}${shape}`).join(""),
      class: kind === "crosses" ? "line" : "markers" });
  return group;
}

/** @param {Element} parent @param {Series} series */
function drawKey(parent, series) {
  const svg = addSvg(parent, "svg", { class: "key", "aria-hidden": "true" });
  addLook(svg, series, series.kind === "band" ? "M0 0h24v12h-24z" : "M1 6h22", [[12, 6]], 2);
}

/**
 * The unbroken pieces of a line. Of the points in a row that share a column of pixels, the first, the lowest, the
 * highest and the last give the same picture as all (the M4 method of Jugel and others).
 * @param {Float64Array} xs @param {Float64Array} ys @param {(x: number) => number} across
 * @param {(y: number) => number} down @param {number} width
 */
function piecesOf(xs, ys, across, down, width) {
  /** @type {number[][][]} */
  const pieces = [[]];
  /** @param {number} i */
  const columnOf = i => Number.isFinite(ys[i]) ? clamp(Math.floor(across(xs[i])), -1, width + 1) : NaN;
  for (let first = 0, last = 0; first < xs.length; first = ++last) {
    const column = columnOf(first), piece = pieces[pieces.length - 1];
    if (Number.isNaN(column)) {
      if (piece.length) pieces.push([]);
      continue;
    }
    let lowest = first, highest = first;
    while (columnOf(last + 1) === column) {
      if (ys[++last] < ys[lowest]) lowest = last;
      if (ys[last] > ys[highest]) highest = last;
    }
    for (const i of new Set([first, Math.min(lowest, highest), Math.max(lowest, highest), last]))
      piece.push([across(xs[i]), down(ys[i])]);
  }
  return pieces.filter(piece => piece.length);
}

/**
 * With round caps, a piece of one point shows as a dot.
 * @param {number[][][]} pieces
 */
function outlineOf(pieces) {
  return pieces.map(piece => `M${piece.join(" ")}h0`).join("");
}

/** @param {Element} svg @param {Series} series @param {Axis} x @param {Axis} y */
function drawSeries(svg, series, x, y) {
  /** @param {number} place */
  const tidy = place => Math.round(10 * clamp(place, -FAR, FAR)) / 10;
  const across = (/** @type {number} */ value) => tidy(x.place(value));
  const down = (/** @type {number} */ value) => tidy(y.pixels - y.place(value));
  /** @param {Series} each */
  const piecesFor = each => {
    const made = isJoined(each) ? piecesOf(each.x, each.high, across, down, x.pixels) : [];
    if (each.kind === "band")
      piecesOf(each.x, each.low, across, down, x.pixels).forEach((low, i) => made[i].push(...low.reverse()));
    return made;
  };
  const pieces = piecesFor(series);
  const climb = pieces.flat().reduce((sum, point, i, all) => sum + (i && Math.abs(point[1] - all[i - 1][1])), 0);
  const points = series.kind === "line" || series.kind === "band" ? [] :
    Array.from(series.x, (value, i) => [across(value), down(series.high[i])])
      .filter(point => point[0] >= 0 && point[0] <= x.pixels && point[1] >= 0 && point[1] <= y.pixels);
  const width = climb > ZIGZAG * x.pixels ? 1 : pieces.length && pieces.every(piece => piece.length === 1) ? 5 : 1.5;
  const group = addLook(svg, series, outlineOf(pieces), points, width);
  if (series.shade) group.prepend(addSvg(group, "path", { class: "shade", d: outlineOf(piecesFor(series.shade)) }));
  group.classList.add("series");
  return group;
}

/**
 * The least and the largest x and y of what reaches into a window of x.
 * @param {Series[]} all @param {number[]} window
 */
function extentOf(all, [from, to] = [-Infinity, Infinity]) {
  const x = [Infinity, -Infinity], y = [Infinity, -Infinity];
  /** @param {number} value */
  const side = value => value < from ? -1 : value > to ? 1 : value * 0;
  for (const series of all.flatMap(each => each.shade ? [each, each.shade] : each)) {
    const joined = isJoined(series), xs = series.x;
    for (let i = 0; i < xs.length; i++) {
      const own = side(xs[i]);
      if (own !== 0 && !(joined && (own * side(xs[i - 1]) <= 0 || own * side(xs[i + 1]) <= 0))) continue;
      x[0] = Math.min(x[0], xs[i]);
      x[1] = Math.max(x[1], xs[i]);
      if (!Number.isFinite(series.high[i])) continue;
      y[0] = Math.min(y[0], series.low[i]);
      y[1] = Math.max(y[1], series.high[i]);
    }
  }
  return { x, y };
}
