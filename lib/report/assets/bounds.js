/* The room that a motion takes up. */
/* global Vector, boxCorners */
/* exported Bounds, runsAway */
"use strict";

const RUNAWAY = 20;

/**
 * Whether the second half of a motion dwarfs its first. A steady acceleration makes the whole only 4 times as large.
 * @param {number} firstHalf @param {number} whole their sizes
 */
function runsAway(firstHalf, whole) {
  return firstHalf > 0 && whole > RUNAWAY * firstHalf;
}

/** A box along the axes. Its ends are halved before they are added, so that nothing overflows. */
class Bounds {
  constructor(low = [Infinity, Infinity, Infinity], high = [-Infinity, -Infinity, -Infinity]) {
    this.low = low;
    this.high = high;
  }

  /**
   * Round shapes; or if `bare`, round their ends and centres alone.
   * @param {Shape[]} shapes
   */
  static round(shapes, bare = false) {
    const { low, high } = new Bounds();
    for (const shape of shapes) {
      const ends = ["line", "spring", "arrow"].includes(shape.kind) ? [shape.a, shape.b] : [shape.a];
      const margin = bare ? 0 : shape.radius;
      for (const point of shape.axes.length && !bare ? boxCorners(shape) : ends)
        for (let i = 0; i < 3 && [margin, ...point].every(Number.isFinite); i++) {
          low[i] = Math.min(low[i], point[i] - margin);
          high[i] = Math.max(high[i], point[i] + margin);
        }
    }
    return new Bounds(low, high);
  }

  /** @param {Bounds} other */
  with(other) {
    return new Bounds(this.low.map((low, i) => Math.min(low, other.low[i])),
      this.high.map((high, i) => Math.max(high, other.high[i])));
  }

  centre() {
    return Vector.add(Vector.times(this.low, 0.5), this.high, 0.5).map(value => value || 0);
  }

  halfSides() {
    return Vector.add(Vector.times(this.high, 0.5), this.low, -0.5).map(half => Math.max(half, 0));
  }

  radius() {
    return Math.hypot(...this.halfSides());
  }
}
