/* Draws on a plain canvas: flat models, gauges, and solid models where there is no WebGL. */
/* global Vector, springPath, boxCorners, colour, clamp, brief */
/* exported Painter */
"use strict";

/** The corners of a box's faces, in order round each. */
const BOX_FACES = [[4, 5, 7, 6], [0, 1, 3, 2], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];

class Painter {
  /** @param {HTMLCanvasElement} canvas @param {View} view */
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.eye = view.frame(canvas);
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  /** @param {string} name */
  use(name) {
    const found = this.colours.get(name) || colour(name);
    this.colours.set(name, found);
    this.pen.strokeStyle = this.pen.fillStyle = found;
  }

  /** @param {Point} point @returns {[number, number]} */
  project(point) {
    const { target, right, up, scale, width, height } = this.eye, offset = Vector.add(point, target, -1);
    return [width / 2 + scale * Vector.dot(offset, right), height / 2 - scale * Vector.dot(offset, up)];
  }

  /** @param {Point[]} points @param {number} width */
  stroke(points, width) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.project(point));
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  /** @param {number} x @param {number} y @param {number} radius */
  disc(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  /** @param {Shape} arrow @param {number} width */
  arrow(arrow, width) {
    const along = Vector.add(arrow.b, arrow.a, -1), length = Math.hypot(...along);
    const head = Math.min(4 * width / this.eye.scale, length / 2), neck = Vector.add(arrow.b, along, -head / length);
    const side = Vector.unit(Vector.cross(along, this.eye.toEye));
    this.stroke([arrow.a, neck], 0.6 * width);
    this.stroke([Vector.add(neck, side, 0.4 * head), arrow.b, Vector.add(neck, side, -0.4 * head)], 1);
    this.pen.fill();
  }

  /** @param {Shape} box */
  box(box) {
    const corners = boxCorners(box);
    /** @param {number[]} face */
    const depth = face => Vector.dot(Vector.add(corners[face[0]], corners[face[2]]), this.eye.toEye);
    const faces = this.view.clip.data.flat ? [BOX_FACES[0]] : [...BOX_FACES].sort((a, b) => depth(a) - depth(b));
    for (const face of faces) {
      this.use("link");
      this.stroke([...face, face[0]].map(index => corners[index]), 2.5);
      this.use(box.colour);
      this.pen.fill();
    }
  }

  /** @param {Shape} shape */
  shape(shape) {
    const { scale, toEye } = this.eye, { thickness } = this.view.clip, width = clamp(2 * thickness * scale, 1.5, 5);
    this.use(shape.colour);
    if (shape.kind === "line") this.stroke([shape.a, shape.b], width);
    if (shape.kind === "trace") this.stroke(shape.path, 1.25);
    if (shape.kind === "spring") this.stroke(springPath(shape, toEye, 3.5 * thickness, 4), width / 2);
    if (shape.kind === "arrow") this.arrow(shape, width);
    if (shape.axes.length) this.box(shape);
    if (shape.kind === "ball") {
      this.disc(...this.project(shape.a), shape.radius ? Math.max(shape.radius * scale, 0.75 * width) : 1.75 * width);
      this.use("panel");
      this.pen.lineWidth = clamp(shape.radius * scale / 8, 0.1, 1);
      this.pen.stroke();
    }
  }

  /**
   * A slider for each coordinate, between its extremes.
   * @param {number} t
   */
  gauges(t) {
    const { clip } = this.view, { data } = clip, values = clip.valuesAt(t), { width, height } = this.eye;
    const gap = Math.min(70, height / (data.gauges.length + 1));
    this.pen.font = "14px system-ui, sans-serif";
    data.gauges.forEach((name, i) => {
      const y = height / 2 + gap * (i - (data.gauges.length - 1) / 2), [low, high] = clip.gaugeRange(i, t);
      this.use("rule");
      this.pen.fillRect(0.1 * width, y - 2, 0.8 * width, 4);
      this.use("ink");
      this.pen.fillText(`${name} = ${brief(values[i], 4)}`, 0.1 * width, y - 10);
      this.use("c0");
      this.disc(width * (0.1 + 0.8 * (high > low ? (values[i] - low) / (high - low) : 0.5)), y, 7);
    });
  }

  /** @param {Shape[]} shapes @param {Point[][]} grid @param {number} t */
  draw(shapes, grid, t) {
    const { width, height, toEye } = this.eye = this.view.frame(this.canvas);
    this.colours.clear();
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.lineCap = this.pen.lineJoin = "round";
    if (!shapes.length) return this.gauges(t);
    this.use("rule");
    for (const line of grid) this.stroke(line, 0.6);
    /* Traces lie behind. In a flat picture, a later shape covers an earlier one. */
    /** @param {Shape} shape */
    const layer = shape => shape.kind === "trace" ? -Infinity :
      this.view.clip.data.flat ? 0 : Vector.dot(shape.a, toEye) + shape.radius;
    for (const shape of shapes.sort((a, b) => layer(a) - layer(b) || 0)) this.shape(shape);
  }
}
