/* The animation with its controls. It owns the time, which the plots follow. */
/* global add, addButton, readJson, clamp, brief, onTheme, onLayout, Clip, View, steer, Painter, Solids */
/* exported Player */
"use strict";

const SCRUBBER_STEPS = 1000;
const CLOCK_DIGITS = 8; /* of the length of the run: a millisecond in a day */

/** A film on a canvas of its own. */
class Stage {
  /** @param {Element} parent @param {FilmData} data @param {() => void} changed */
  constructor(parent, data, changed) {
    this.clip = new Clip(data);
    this.view = new View(this.clip);
    this.canvas = add(parent, "canvas", { className: "stage", tabIndex: 0 });
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "The mechanism. Arrow keys move the view; plus and minus zoom.");
    this.renderer = (!data.flat && Solids.on(this.canvas, this.view)) || new Painter(this.canvas, this.view);
    this.grid = this.makeGrid();
    steer(this.canvas, this.view, changed);
  }

  makeGrid() {
    return this.clip.grid(this.clip.data.flat ? 2 : this.view.upAxis);
  }

  hint() {
    const { flat, gauges, ungauged } = this.clip.data;
    const part = ungauged ? `These ${gauges.length} of ${gauges.length + ungauged} move the most. ` : "";
    if (gauges.length)
      return `${part}The model has no points to show. Add draw statements, such as: draw ball([x, y], 0.1)`;
    const { fullForce, forceLength, size } = this.clip, { spacing } = this.grid;
    const forces = fullForce ? " Contact forces are red and friction is yellow; an arrow of one spacing " +
      `is a force of ${brief(fullForce * spacing / size / forceLength, 2)}.` : "";
    return `${this.clip.grows ? "The view grows with the motion. " : ""}` +
      `Drag to ${flat ? "move" : "orbit"}; scroll or pinch to zoom. Grid spacing ${brief(spacing, 1)}.${forces}`;
  }

  /** @param {number} t */
  draw(t) {
    const shapes = this.clip.shapesAt(t);
    if (this.clip.grows) this.grid = this.makeGrid();
    this.view.track(shapes);
    this.renderer.draw([...shapes, ...this.clip.forcesAt(t)], this.grid.lines, t);
  }

  remove() {
    if (this.renderer instanceof Solids) this.renderer.renderer.forceContextLoss();
    this.canvas.remove();
  }
}

class Player {
  /** @param {Element} section */
  constructor(section) {
    /** @type {FilmData[]} */
    const films = Array.from(section.querySelectorAll(".film"), readJson);
    /** @type {((t: number) => void)[]} */
    this.followers = [];
    this.t = this.lastTick = 0;
    this.playing = this.pending = false;

    if (films.length > 1) {
      const choice = add(add(section, "div", { className: "controls" }), "select", { title: "What to show" });
      for (const film of films) add(choice, "option", { textContent: film.title });
      choice.onchange = () => this.show(films[choice.selectedIndex]);
    }
    this.holder = add(section, "div");
    this.stage = new Stage(this.holder, films[0], () => this.redraw());

    const row = add(section, "div", { className: "controls" });
    this.button = addButton(row, "Play", () => this.play(!this.playing));
    this.button.className = "play";
    this.scrubber = add(row, "input", { type: "range", max: String(SCRUBBER_STEPS), title: "Time", oninput: () => {
      const { start, end } = this.stage.clip;
      this.play(false);
      this.seek(start + (end - start) * this.scrubber.valueAsNumber / SCRUBBER_STEPS);
    } });
    this.clockName = add(add(row, "label"), "span");
    this.clock = add(/** @type {Element} */ (this.clockName.parentElement), "input",
      { type: "number", step: "any", className: "clock", onfocus: () => this.play(false), onchange: () => {
        this.clocked = NaN;
        this.seek(Number.isNaN(this.clock.valueAsNumber) ? this.t : this.clock.valueAsNumber);
      } });
    /** The time that the field was last given. It is left alone while that stands, since someone may be typing. */
    this.clocked = NaN;

    const options = add(section, "div", { className: "controls options" });
    this.speed = add(add(options, "label", { textContent: "Speed " }), "select", { className: "speed" });
    this.up = add(add(options, "label", { textContent: "Up " }), "select", { onchange: () => this.setView() });
    for (const axis of "xyz") add(this.up, "option", { textContent: axis });
    const label = add(options, "label");
    this.follow = add(label, "input", { type: "checkbox", onchange: () => this.setView() });
    label.append(" Follow");
    addButton(options, "Reset view", () => this.setView());
    this.hint = add(section, "p", { className: "hint" });

    new ResizeObserver(() => this.redraw()).observe(this.holder);
    onLayout(printing => printing ? this.draw() : this.redraw());
    onTheme(() => this.redraw());
    this.begin();
  }

  /** @param {FilmData} film */
  show(film) {
    this.stage.remove();
    this.stage = new Stage(this.holder, film, () => this.redraw());
    this.begin();
  }

  /** Offers speeds about real time, unless that would be over in a blink or take minutes. */
  begin() {
    const { clip, view } = this.stage, length = clip.end - clip.start;
    const usual = !length || (length >= 0.5 && length <= 120) ? 1 : 10 ** Math.round(Math.log10(length / 10));
    this.speed.replaceChildren();
    for (const factor of [0.02, 0.1, 0.25, 0.5, 1, 2, 5, 10])
      add(this.speed, "option",
        { value: String(factor * usual), textContent: `${brief(factor * usual, 2)}×`, selected: factor === 1 });
    this.up.selectedIndex = view.upAxis;
    /** @type {HTMLElement} */ (this.up.parentElement).hidden = clip.data.flat;
    this.follow.checked = view.follows;
    this.button.disabled = this.scrubber.disabled = !length;
    this.clockName.textContent = `${clip.data.clock} =`;
    const asked = /^#t=(.+)/.exec(location.hash);
    this.seek((asked && Number(asked[1])) || clip.start);
    this.play(!asked && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  setView() {
    const { view } = this.stage;
    view.upAxis = this.up.selectedIndex;
    view.follows = this.follow.checked;
    view.reset();
    this.stage.grid = this.stage.makeGrid();
    this.redraw();
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing && !this.button.disabled;
    this.button.textContent = this.playing ? "Pause" : "Play";
    this.lastTick = performance.now();
    this.redraw();
  }

  /** @param {number} t */
  seek(t) {
    this.t = clamp(t, this.stage.clip.start, this.stage.clip.end);
    this.redraw();
  }

  redraw() {
    if (!this.pending) requestAnimationFrame(() => this.tick());
    this.pending = true;
  }

  tick() {
    const { start, end } = this.stage.clip, now = performance.now();
    this.pending = false;
    if (this.playing) {
      const step = Math.min(now - this.lastTick, 250) / 1000 * Number(this.speed.value);
      this.seek(this.t >= end ? start : this.t + step);
    }
    this.lastTick = now;
    this.draw();
  }

  draw() {
    const { t, stage } = this, { start, end } = stage.clip;
    stage.draw(t);
    const hint = stage.hint();
    if (this.hint.textContent !== hint) this.hint.textContent = hint;
    if (this.clocked !== t) {
      const more = Math.floor(Math.log10(Math.abs(t) / (end - start))) || 0;
      this.clock.value = brief(t, clamp(CLOCK_DIGITS + more, CLOCK_DIGITS, 15));
      this.clocked = t;
    }
    this.scrubber.valueAsNumber = SCRUBBER_STEPS * (t - start) / (end - start) || 0;
    this.scrubber.setAttribute("aria-valuetext", `${this.clockName.textContent} ${this.clock.value}`);
    for (const follower of this.followers) follower(t);
  }
}
