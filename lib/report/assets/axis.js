/* The ends and the ticks of an axis. On a log axis, every number but a label is a logarithm. */
/* global brief, clamp */
/* exported Axis, padRange */
"use strict";

/** @typedef {{at: number, label: string}} Tick */

const LETTER_WIDTH = 8, LABEL_HEIGHT = 22; /* in pixels, with room to spare */
const LABEL_DIGITS = 6, LABEL_LETTERS = 9; /* at most, to fit beside a plot */
const ROUNDING = 16 * Number.EPSILON; /* a range below this share of its values counts as one value */

/**
 * Leaves a share of the range free at each end. Ends are halved first, so that their difference cannot overflow.
 * @param {number[]} range @param {boolean} log @param {number} margin
 */
function padRange([low, high], log, margin) {
  if (!(low <= high)) return [0, 1];
  const middle = low / 2 + high / 2;
  let half = (high / 2 - low / 2) * (1 + 2 * margin);
  const size = Math.abs(middle);
  if (log) half = Math.max(half, 0.5);
  else if (half <= ROUNDING * size || half < 1e-300) half = size > 1e-290 ? size / 10 : 1;
  else if (!margin) return [low, high];
  return [middle - half, middle + half].map(end => clamp(end, -Number.MAX_VALUE, Number.MAX_VALUE));
}

class Axis {
  /** @param {number[]} range @param {boolean} log @param {number} pixels @param {boolean} upright */
  constructor([from, to], log, pixels, upright) {
    this.from = from;
    this.to = to;
    this.log = log;
    this.pixels = pixels;
    /** Labels such as 9.8100001 would not fit, so they show the difference from this. */
    this.offset = 0;
    /** @type {Tick[]} */
    this.ticks = [];
    /** @param {Tick} tick @param {number} i */
    const crowds = (tick, i) => i > 0 && (this.place(tick.at) - this.place(this.ticks[i - 1].at)) <
      (upright ? LABEL_HEIGHT * 0.7 : LETTER_WIDTH * (1 + (tick.label.length + this.ticks[i - 1].label.length) / 2));
    let wanted = Math.max(pixels / (upright ? LABEL_HEIGHT : 2 * LABEL_HEIGHT), 1);
    do {
      this.ticks = !log ? this.evenTicks(from, to, wanted) : to - from > 0.9 ? this.logTicks(wanted) :
        this.evenTicks(10 ** from, 10 ** to, wanted).map(tick => ({ ...tick, at: Math.log10(tick.at) }));
      wanted *= 0.8;
    } while (wanted > 1 && this.ticks.some(crowds));
  }

  /**
   * In pixels from the low end.
   * @param {number} value
   */
  place(value) {
    return (value / 2 - this.from / 2) / (this.to / 2 - this.from / 2) * this.pixels;
  }

  /** @param {number} place */
  valueAt(place) {
    const share = clamp(place / this.pixels, 0, 1);
    return this.from * (1 - share) + this.to * share;
  }

  /**
   * With enough digits to tell the places along the axis apart.
   * @param {number} value
   */
  spell(value) {
    if (this.log) return brief(10 ** value, 6);
    const digits = 4 + Math.log10(Math.abs(value) / (this.to - this.from));
    return brief(value, clamp(Math.ceil(digits) || 0, 6, 15));
  }

  /**
   * At multiples of 1, 2 or 5 times a power of ten.
   * @param {number} from @param {number} to @param {number} wanted @returns {Tick[]}
   */
  evenTicks(from, to, wanted) {
    const rough = to / wanted - from / wanted, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(factor => rough <= 1.001 * factor * power) || 10);
    /** @param {number} offset */
    const ticksFrom = offset => {
      const first = Math.ceil((from - offset) / step - 1e-9), last = Math.floor((to - offset) / step + 1e-9);
      this.offset = offset;
      return Array.from({ length: last - first + 1 }, (_, i) =>
        ({ at: offset + (first + i) * step, label: brief((first + i) * step, LABEL_DIGITS) }));
    };
    const plain = ticksFrom(0), hasDigits = Math.max(Math.abs(from), Math.abs(to)) < 10 ** LABEL_DIGITS * power;
    if (hasDigits && plain.every(tick => tick.label.length <= LABEL_LETTERS)) return plain;
    return ticksFrom(Number((Math.round((from / 2 + to / 2) / (10 * step)) * 10 * step).toPrecision(15)));
  }

  /** @param {number} wanted @returns {Tick[]} */
  logTicks(wanted) {
    const { from, to } = this, stride = Math.ceil((to - from) / wanted), ticks = [];
    for (let power = Math.floor(from / stride) * stride; power <= to; power += stride)
      for (const digit of to - from < Math.min(2.2, wanted / 2) ? [1, 2, 5] : [1])
        ticks.push({ at: power + Math.log10(digit), label: brief(Number(`${digit}e${power}`), 1) });
    return ticks.filter(tick => tick.at >= from && tick.at <= to);
  }
}
