/* A film's numbers as shapes at any time, in a frame where the whole motion fits the unit ball. Of a motion that
 * runs away, only the part up to that time does. */
/* global readBlock, readJson, indexAt, clamp, Bounds, runsAway */
/* exported Clip, Vector, springPath, boxCorners */
"use strict";

/** @typedef {number[]} Point */
/** @typedef {{kind: string, channels: number[], colour?: string, mesh?: number}} ShapeData */
/**
 * The box round a mesh, and the numbers of its blocks.
 * @typedef {{centre: Point, sides: Point, positions: number, corners: number, colours: number}} MeshData
 */
/**
 * `times` and `frames` are the numbers of blocks. A frame ends with a point and a vector for each of the `forces`.
 * @typedef {{title: string, flat: boolean, times: number, frames: number, shapes: ShapeData[], gauges: string[],
 *   forces: string[], clock: string, doubles: boolean, ungauged: number}} FilmData
 */
/**
 * `b` is a second point, or a box's sides. `axes` are a box's. A cylinder and a mesh have those of the box round them.
 * `path` is a trace so far.
 * @typedef {{kind: string, colour: string, a: Point, b: Point, radius: number, axes: Point[], path: Point[],
 *   mesh?: MeshData}} Shape
 */

const Vector = {
  /**
   * a + scale b
   * @param {Point} a @param {Point} b
   */
  add: (a, b, scale = 1) => [a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]],
  /** @param {Point} a @param {number} scale */
  times: (a, scale) => [a[0] * scale, a[1] * scale, a[2] * scale],
  /** @param {Point} a @param {Point} b */
  dot: (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2],
  /** @param {Point} a @param {Point} b */
  cross: (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]],
  /** @param {Point} a */
  unit: a => a.map(value => value / (Math.hypot(...a) || 1)),
  /** @param {number} index */
  axis: index => [0, 1, 2].map(i => Number(i === index)),
};

/**
 * A helix with straight ends.
 * @param {Shape} spring @param {Point} toEye @param {number} radius @param {number} pointsPerTurn
 */
function springPath(spring, toEye, radius, pointsPerTurn) {
  const turns = 8, count = turns * pointsPerTurn;
  const along = Vector.add(spring.b, spring.a, -1);
  const side = Vector.unit(Vector.cross(along, toEye)), other = Vector.unit(Vector.cross(along, side));
  const path = [spring.a, Vector.add(spring.a, along, 0.1)];
  for (let i = 1; i < count; i++) {
    const angle = 2 * Math.PI * i / pointsPerTurn, centre = Vector.add(spring.a, along, 0.1 + 0.8 * i / count);
    path.push(Vector.add(Vector.add(centre, side, radius * Math.sin(angle)), other, radius * Math.cos(angle)));
  }
  return [...path, Vector.add(spring.a, along, 0.9), spring.b];
}

/**
 * Bit i of a corner's index is its side along axis i.
 * @param {Shape} box
 */
function boxCorners(box) {
  return [0, 1, 2, 3, 4, 5, 6, 7].map(corner =>
    box.axes.reduce((sum, axis, i) => Vector.add(sum, axis, box.b[i] * ((corner >> i & 1) - 0.5)), box.a));
}

const MOST_MEASURED = 30000; /* shapes, over all frames */
const LEAST_SOLID = 0.025; /* radius, so that a ball or a box stays in sight while the view grows */

class Clip {
  /** @param {FilmData} data */
  constructor(data) {
    this.data = data;
    this.times = new Float64Array(readBlock(data.times));
    this.frames = new (data.doubles ? Float64Array : Float32Array)(readBlock(data.frames));
    /** @type {MeshData[]} */
    this.meshes = Array.from(document.querySelectorAll(".mesh"), readJson);
    this.width = this.frames.length / this.times.length;
    this.start = this.times[0];
    this.end = this.times[this.times.length - 1];
    this.centre = [0, 0, 0];
    this.size = 1;
    this.extent = [0.5, 0.5, 0.5];
    this.thickness = 0.012 / Math.max(1, Math.sqrt(data.shapes.length / 60)); /* the radius of a line */
    this.firstForce = this.width - 6 * data.forces.length;
    this.ranges = Array.from({ length: this.firstForce }, (_, channel) => this.rangeOf(channel));
    this.fullForce = this.findFullForce();

    /** Frames apart, of those that are measured. */
    this.stride = Math.ceil(this.times.length * data.shapes.length / MOST_MEASURED) || 1;
    const { sofar, bare, widest } = this.measure(), whole = sofar[sofar.length - 1];
    this.sofar = sofar;
    this.grows = runsAway(sofar[sofar.length >> 1].radius(), whole.radius());
    this.fit(whole);
    /** The axis along which nothing moves or lies apart, or -1. */
    this.normal = data.flat ? 2 : bare.halfSides().map(depth => depth < 1e-6 * this.size).lastIndexOf(true);
    /** How much closer to look, for a small mechanism that travels far. */
    this.closeUp = !this.grows && widest > 0 && widest < 0.25 * this.size ? 0.4 * this.size / widest : 1;
    this.forceLength = 0.35 / this.closeUp; /* of a whole arrow */
    if (!this.grows && widest > 0) this.thickness *= Math.min(1.5 * widest / this.size, 1);
  }

  /** @param {Bounds} bounds that are to fill the unit ball */
  fit(bounds) {
    const radius = bounds.radius();
    this.centre = bounds.centre();
    this.size = radius || 1;
    this.extent = bounds.halfSides().map(half => radius ? half / radius : 0.5);
  }

  /** @param {number} index */
  frame(index) {
    return this.frames.subarray(index * this.width, (index + 1) * this.width);
  }

  /** @param {number} channel */
  rangeOf(channel, count = this.times.length) {
    let low = Infinity, high = -Infinity;
    for (let at = channel; at < count * this.width; at += this.width) {
      if (this.frames[at] < low) low = this.frames[at];
      if (this.frames[at] > high) high = this.frames[at];
    }
    return [low, high];
  }

  /**
   * The ends of a gauge.
   * @param {number} channel @param {number} t
   */
  gaugeRange(channel, t) {
    const [low, high] = this.ranges[channel], half = this.rangeOf(channel, (this.times.length >> 1) + 1);
    if (!runsAway(half[1] - half[0], high - low)) return [low, high];
    return this.rangeOf(channel, Math.min(indexAt(this.times, t) + 2, this.times.length));
  }

  /** The force that gets a whole arrow. One frame in 20 may pass it, so that a spike does not shrink the others. */
  findFullForce() {
    const peaks = this.times.map((_, index) => this.data.forces.reduce((most, __, k) => {
      const at = index * this.width + this.firstForce + 6 * k + 3;
      return Math.max(most, Math.hypot(...this.frames.subarray(at, at + 3)) || 0);
    }, 0)).filter(peak => peak > 0).sort();
    return peaks[Math.floor(0.95 * peaks.length)] || 0;
  }

  /**
   * In a solid picture an arrow ends at its point, where its body does not hide it.
   * @param {number} t @returns {Shape[]}
   */
  forcesAt(t) {
    const values = this.fullForce ? this.valuesAt(t) : [];
    return this.data.forces.flatMap((kind, k) => {
      const at = this.firstForce + 6 * k, force = [3, 4, 5].map(i => values[at + i]);
      const share = Math.hypot(...force) / this.fullForce;
      if (!(share > 1e-3)) return [];
      const point = this.point({ kind, channels: [at, at + 1, at + 2] }, 0, values);
      const along = Vector.times(Vector.unit(force), this.forceLength * Math.min(share, 2));
      const a = this.data.flat ? point : Vector.add(point, along, -1);
      return [{ kind: "arrow", colour: kind === "friction" ? "c5" : "c7", a, b: Vector.add(a, along), radius: 0,
        axes: [], path: [] }];
    });
  }

  /** The box round all shapes up to each time; that round their bare points; and the largest radius at one time. */
  measure() {
    const sofar = [];
    let all = new Bounds(), bare = all, widest = 0;
    for (let index = 0; index < this.times.length + this.stride - 1; index += this.stride) {
      const shapes = this.shapesOf(this.frame(Math.min(index, this.times.length - 1)), 0), now = Bounds.round(shapes);
      all = all.with(now);
      bare = bare.with(Bounds.round(shapes, true));
      widest = Math.max(widest, now.radius());
      sofar.push(all);
    }
    return { sofar, bare, widest };
  }

  /** @param {ShapeData} shape @param {number} first @param {ArrayLike<number>} values */
  point(shape, first, values) {
    return this.centre.map((centre, i) => (values[shape.channels[first + i]] - centre) / this.size);
  }

  /** @param {ArrayLike<number>} values of the channels @param {number} passed frames @returns {Shape[]} */
  shapesOf(values, passed) {
    let traces = 0;
    return this.data.shapes.map(shape => {
      const { kind, channels } = shape, a = this.point(shape, 0, values);
      const second = [3, 4, 5].map(i => values[channels[i]] / this.size);
      const turns = channels.length > 6, mesh = this.meshes[Number(shape.mesh)];
      const own = turns ? "solid" : { line: "link", spring: "c2", ball: "c0", arrow: "c7" }[kind];
      const made = {
        kind, a, mesh,
        colour: shape.colour || own || `c${[1, 3, 4, 5, 6][traces++ % 5]}`,
        b: turns ? second : kind === "arrow" ? Vector.add(a, second) : this.point(shape, 3, values),
        radius: kind === "ball" ? Math.abs(second[0]) : 0,
        axes: turns ? [0, 1, 2].map(i => Vector.unit([6, 9, 12].map(row => values[channels[row + i]]))) : [],
        path: kind !== "trace" ? [] :
          [...Array.from({ length: passed }, (_, index) => this.point(shape, 0, this.frame(index))), a],
      };
      if (!mesh) return made;
      return { ...made, a: made.axes.reduce((sum, axis, i) => Vector.add(sum, axis, second[i] * mesh.centre[i]), a),
        b: second.map((scale, i) => scale * mesh.sides[i]) };
    });
  }

  /**
   * The channels, between the two nearest frames. Where those lie far apart, a blend would shorten rigid links, so the
   * nearer frame is shown as it is.
   * @param {number} t
   */
  valuesAt(t) {
    const index = indexAt(this.times, t), next = Math.min(index + 1, this.times.length - 1);
    const share = clamp((t - this.times[index]) / (this.times[next] - this.times[index]) || 0, 0, 1);
    const before = this.frame(index), after = this.frame(next), noise = 1e-3 * Math.min(this.size, 1);
    const near = this.ranges.every(([low, high], i) => Math.abs(after[i] - before[i]) <= 0.1 * (high - low) + noise);
    return near ? before.map((value, i) => value + share * (after[i] - value)) : share < 0.5 ? before : after;
  }

  /** @param {number} t */
  shapesAt(t) {
    const values = this.valuesAt(t), index = indexAt(this.times, t);
    if (!this.grows) return this.shapesOf(values, index + 1);
    this.fit(new Bounds()); /* back to the model's own lengths */
    this.fit(this.sofar[Math.floor(index / this.stride)].with(Bounds.round(this.shapesOf(values, 0))));
    return this.shapesOf(values, index + 1).map(shape => ({ ...shape,
      radius: shape.radius && Math.max(shape.radius, LEAST_SOLID),
      b: shape.axes.length && Math.hypot(...shape.b) < 2 * LEAST_SOLID ?
        Vector.times(Vector.unit(shape.b), 2 * LEAST_SOLID) : shape.b }));
  }

  /**
   * The lines of a grid behind or under the motion.
   * @param {number} normal its axis
   */
  grid(normal) {
    const rough = this.size / this.closeUp / 4, power = 10 ** Math.floor(Math.log10(rough));
    const spacing = power * ([5, 2].find(factor => factor * power <= rough) || 1), step = spacing / this.size;
    const reach = Math.min(Math.ceil((this.data.flat ? 3 : 0.9) / step), 300);
    const corner = this.centre.map((centre, i) =>
      i === normal ? -this.extent[i] - 0.02 : (Math.round(centre / spacing) * spacing - centre) / this.size);
    const lines = [];
    for (const turn of [1, 2]) {
      const along = Vector.axis((normal + turn) % 3), across = Vector.axis((normal + 3 - turn) % 3);
      for (let i = -reach; i <= reach; i++)
        lines.push([-reach, reach].map(end => Vector.add(Vector.add(corner, across, i * step), along, end * step)));
    }
    return { spacing, lines };
  }
}
