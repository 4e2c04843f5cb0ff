/* Where the eye is, and how a mouse, fingers and keys move it. Both renderers read it. */
/* global Vector, clamp */
/* exported View, steer */
"use strict";

class View {
  /** @param {Clip} clip */
  constructor(clip) {
    this.clip = clip;
    this.upAxis = clip.normal === 2 ? 1 : 2;
    this.follows = clip.closeUp > 1;
    this.distance = 5; /* of the eye from the target */
    this.yaw = this.pitch = 0;
    this.zoom = 1;
    this.shift = this.followed = [0, 0, 0];
    this.reset();
  }

  reset() {
    const { normal, data, closeUp } = this.clip;
    const facing = this.upAxis === 1 || normal === 0 ? 0 : -Math.PI / 2;
    this.yaw = facing + (data.flat ? 0 : normal < 0 ? 0.45 : 0.25);
    this.pitch = data.flat ? 0 : normal < 0 ? 0.35 : 0.18;
    this.zoom = this.follows ? closeUp : 1;
    this.shift = [0, 0, 0];
  }

  /**
   * Keeps the middle of the shapes in the middle, if it follows them.
   * @param {Shape[]} shapes
   */
  track(shapes) {
    const points = shapes.map(shape => shape.a).filter(point => this.follows && point.every(Number.isFinite));
    this.followed = points.reduce((sum, point) => Vector.add(sum, point, 1 / points.length), [0, 0, 0]);
  }

  /**
   * The eye's axes, and the pixels for a unit at the target.
   * @param {HTMLElement} canvas
   */
  frame(canvas) {
    const [sky, first, second] = [0, 1, 2].map(i => Vector.axis((this.upAxis + i) % 3));
    const level = Vector.add(Vector.times(first, Math.cos(this.yaw)), second, Math.sin(this.yaw));
    const toEye = Vector.add(Vector.times(level, Math.cos(this.pitch)), sky, Math.sin(this.pitch));
    const right = Vector.cross(sky, level), { extent, data } = this.clip;
    const width = canvas.clientWidth, height = canvas.clientHeight;
    const fit = data.flat && !this.follows ? 0.43 * Math.min(width / extent[0], height / extent[1]) :
      0.52 * Math.min(width, height);
    const target = Vector.add(this.followed, this.shift);
    return { right, up: Vector.cross(toEye, right), toEye, target, width, height, scale: fit * this.zoom,
      distance: this.distance / this.zoom };
  }

  /**
   * By pixels.
   * @param {HTMLElement} canvas @param {number} x @param {number} y @param {boolean} pans
   */
  drag(canvas, x, y, pans) {
    if (pans || this.clip.data.flat) {
      const { right, up, scale } = this.frame(canvas);
      this.shift = Vector.add(Vector.add(this.shift, right, -x / scale), up, y / scale);
    } else {
      this.yaw -= x / 120;
      this.pitch = clamp(this.pitch + y / 120, -Math.PI / 2, Math.PI / 2);
    }
  }

  /** @param {number} factor */
  magnify(factor) {
    this.zoom = clamp(this.zoom * factor, 0.1, 1e4);
  }
}

/** @param {HTMLCanvasElement} canvas @param {View} view @param {() => void} changed */
function steer(canvas, view, changed) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  canvas.oncontextmenu = event => event.preventDefault();
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = event => pointers.delete(event.pointerId);
  canvas.onpointermove = event => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = Array.from(pointers.values()).find(each => each !== before);
    if (other) {
      const [was, is] = [before, event].map(each => Math.hypot(each.x - other.x, each.y - other.y) + 1);
      view.magnify(is / was);
    }
    view.drag(canvas, (event.x - before.x) / pointers.size, (event.y - before.y) / pointers.size,
      Boolean(other) || event.shiftKey || event.buttons > 1);
    pointers.set(event.pointerId, event);
    changed();
  };
  canvas.onwheel = event => {
    event.preventDefault();
    view.magnify(Math.exp(-event.deltaY / (event.deltaMode ? 20 : 500)));
    changed();
  };
  canvas.onkeydown = event => {
    const move = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[event.key];
    const factor = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || factor || event.key === "0")) return;
    if (move) view.drag(canvas, move[0], move[1], event.shiftKey);
    else if (factor) view.magnify(factor);
    else view.reset();
    event.preventDefault();
    changed();
  };
}
