/* Draws a solid model with three.js. */
/* global Vector, springPath, colour, readBlock */
/* exported Solids */
"use strict";

class Solids {
  /**
   * Null where there is no WebGL or no three.js.
   * @param {HTMLCanvasElement} canvas @param {View} view
   */
  static on(canvas, view) {
    const context = typeof THREE !== "undefined" &&
      canvas.getContext("webgl", { antialias: true, preserveDrawingBuffer: true }); /* to print */
    return context ? new Solids(canvas, view, context) : null;
  }

  /** @param {HTMLCanvasElement} canvas @param {View} view @param {WebGLRenderingContext} context */
  constructor(canvas, view, context) {
    this.canvas = canvas;
    this.view = view;
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
    this.scene = new THREE.Scene();
    this.camera = new THREE.PerspectiveCamera();
    this.lamp = new THREE.DirectionalLight(0xffffff, 0.55);
    this.scene.add(this.lamp, new THREE.AmbientLight(0xffffff, 0.6));
    const detail = view.clip.data.shapes.length > 200 ? 8 : 32;
    /**
     * Each is one unit long along y, but a cylinder along z. Meshes join them as they are met.
     * @type {Record<string, any>}
     */
    this.forms = {
      ball: new THREE.SphereBufferGeometry(1, detail, detail * 0.75),
      box: new THREE.BoxBufferGeometry(1, 1, 1),
      rod: new THREE.CylinderBufferGeometry(1, 1, 1, detail / 2),
      cylinder: new THREE.CylinderBufferGeometry(0.5, 0.5, 1, detail).rotateX(Math.PI / 2),
      cone: new THREE.ConeBufferGeometry(1, 1, detail / 2),
    };
    /**
     * Objects by form and colour, which each frame uses again.
     * @type {Map<string, {objects: any[], used: number, material: any}>}
     */
    this.stocks = new Map();
  }

  /**
   * The name of its form, which fills a box of side 1.
   * @param {MeshData} mesh
   */
  formOf(mesh) {
    const name = `mesh${mesh.positions}`;
    if (this.forms[name]) return name;
    const form = this.forms[name] = new THREE.BufferGeometry(), colours = new Uint8Array(readBlock(mesh.colours));
    const positions = Float32Array.from(new Int16Array(readBlock(mesh.positions)), value => value / 65534);
    form.setAttribute("position", new THREE.BufferAttribute(positions, 3));
    form.setIndex(new THREE.BufferAttribute(new Uint16Array(readBlock(mesh.corners)), 1));
    if (colours.length) form.setAttribute("color", new THREE.BufferAttribute(colours, 3, true));
    return name;
  }

  /** @param {any} solid a form; one with no normals is a mesh */
  static materialFor(solid) {
    if (!solid) return new THREE.LineBasicMaterial();
    return new THREE.MeshPhongMaterial(solid.attributes.normal ? {} : { flatShading: true, side: THREE.DoubleSide,
      vertexColors: solid.attributes.color ? THREE.VertexColors : THREE.NoColors });
  }

  /** @param {string} form one of `forms`, or "Line" or "LineSegments" @param {string} name of a colour */
  take(form, name) {
    const key = `${form} ${name}`, solid = this.forms[form];
    const stock = this.stocks.get(key) || { objects: [], used: 0, material: Solids.materialFor(solid) };
    this.stocks.set(key, stock);
    if (!stock.used && !stock.material.vertexColors) stock.material.color.set(colour(name));
    if (stock.used === stock.objects.length) {
      const made = new THREE[solid ? "Mesh" : form](solid || new THREE.BufferGeometry(), stock.material);
      made.matrixAutoUpdate = made.frustumCulled = false;
      stock.objects.push(made);
      this.scene.add(made);
    }
    return stock.objects[stock.used++];
  }

  /** @param {string} form @param {string} name of a colour @param {Point} centre @param {Point[]} axes scaled */
  place(form, name, centre, axes) {
    const [x, y, z] = axes;
    if (!(Math.abs(Vector.dot(Vector.cross(x, y), z)) > 0) || !centre.every(Number.isFinite)) return;
    const object = this.take(form, name);
    object.matrix.fromArray([...x, 0, ...y, 0, ...z, 0, ...centre, 1]);
    object.matrixWorldNeedsUpdate = true;
  }

  /** @param {string} form @param {string} name @param {Point} a @param {Point} b @param {number} radius */
  span(form, name, a, b, radius) {
    const along = Vector.add(b, a, -1), least = Math.abs(along[0]) < Math.abs(along[1]) ? 0 : 1;
    const x = Vector.unit(Vector.cross(along, Vector.axis(least))), z = Vector.unit(Vector.cross(x, along));
    this.place(form, name, Vector.add(a, along, 0.5), [Vector.times(x, radius), along, Vector.times(z, radius)]);
  }

  /** @param {string} form @param {string} name @param {Point[]} points */
  thread(form, name, points) {
    const { geometry } = this.take(form, name), numbers = points.filter(point => point.every(Number.isFinite)).flat();
    if (!geometry.attributes.position || geometry.attributes.position.array.length < numbers.length) {
      geometry.dispose();
      geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(2 * numbers.length + 3), 3));
    }
    geometry.attributes.position.array.set(numbers);
    geometry.attributes.position.needsUpdate = true;
    geometry.setDrawRange(0, numbers.length / 3);
  }

  /** @param {Shape} shape */
  shape(shape) {
    const { kind, a, b, colour: name } = shape, { thickness } = this.view.clip;
    if (kind === "line") this.span("rod", name, a, b, thickness);
    if (kind === "trace") this.thread("Line", name, shape.path);
    if (shape.mesh)
      this.place(this.formOf(shape.mesh), name, a, shape.axes.map((axis, i) => Vector.times(axis, b[i] || thickness)));
    if (kind === "box" || kind === "cylinder")
      this.place(kind, name, a, shape.axes.map((axis, i) => Vector.times(axis, Math.abs(b[i]) || thickness)));
    if (kind === "ball")
      this.place(kind, name, a, [0, 1, 2].map(i => Vector.times(Vector.axis(i), shape.radius || 3 * thickness)));
    if (kind === "spring")
      springPath(shape, [0.36, 0.48, 0.8], 3.5 * thickness, 8).forEach((point, i, path) =>
        i && this.span("rod", name, path[i - 1], point, thickness / 2));
    if (kind === "arrow") {
      const along = Vector.add(b, a, -1), length = Math.hypot(...along), head = Math.min(7 * thickness, length / 2);
      const neck = Vector.add(b, along, -head / length);
      this.span("rod", name, a, neck, 0.7 * thickness);
      this.span("cone", name, neck, b, 0.35 * head);
    }
  }

  aim() {
    const { right, up, toEye, target, width, height, scale, distance } = this.view.frame(this.canvas);
    const { canvas, camera } = this, [across, down] = [width, height].map(size => Math.floor(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) this.renderer.setSize(across, down, false);
    camera.position.fromArray(Vector.add(target, toEye, distance));
    camera.up.fromArray(up);
    camera.lookAt(...target);
    Object.assign(camera, { fov: 360 / Math.PI * Math.atan(height / 2 / scale / distance), aspect: width / height,
      near: distance / 20, far: distance + 10 });
    camera.updateProjectionMatrix();
    this.lamp.position.fromArray(Vector.add(Vector.add(toEye, up, 1.2), right, -0.6));
  }

  /** @param {Shape[]} shapes @param {Point[][]} grid */
  draw(shapes, grid) {
    this.stocks.forEach(stock => { stock.used = 0; });
    this.thread("LineSegments", "rule", grid.flat());
    for (const shape of shapes) this.shape(shape);
    this.stocks.forEach(stock => stock.objects.forEach((object, i) => { object.visible = i < stock.used; }));
    this.aim();
    this.renderer.setClearColor(colour("panel"));
    this.renderer.render(this.scene, this.camera);
  }
}
