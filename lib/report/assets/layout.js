/* Fits tables, formulas and warnings to the width of a screen or of a sheet of paper. */
/* global add, onLayout */
/* exported fitTable, typeset, foldWarnings */
"use strict";

const LONGEST_UNBROKEN = 24; /* characters of a cell */
const LEAST_FORMULA_SCALE = 0.7; /* on a screen, where a wider one can scroll; it keeps the letters above 13 px */
const WARNINGS_IN_SIGHT = 3;

/**
 * A table that is too wide is split into several, each with the first column and as many others as fit.
 * @param {Element} holder
 */
function fitTable(holder) {
  const table = /** @type {HTMLTableElement} */ (holder.firstElementChild), rows = Array.from(table.rows);
  for (const cell of rows.flatMap(row => Array.from(row.cells)))
    cell.classList.toggle("prose", String(cell.textContent).length > LONGEST_UNBROKEN);
  onLayout(() => {
    holder.replaceChildren(table);
    if (table.offsetWidth <= holder.clientWidth) return;
    const widths = Array.from(rows[0].cells, cell => cell.getBoundingClientRect().width), room = holder.clientWidth;
    holder.replaceChildren();
    for (let first = 1, end = 2; first < widths.length; first = end++) {
      for (let used = widths[0] + widths[first]; (used += widths[end]) <= room;) end++;
      const part = add(holder, "table");
      for (const row of rows)
        part.insertRow().append(...[row.cells[0], ...Array.from(row.cells).slice(first, end)]
          .map(cell => cell.cloneNode(true)));
    }
  });
}

/**
 * Shrinks those that have a part too wide for a line, such as a matrix.
 * @param {HTMLElement[]} formulas
 */
function fitFormulas(formulas, least = LEAST_FORMULA_SCALE) {
  const shown = formulas.filter(formula => formula.firstElementChild);
  for (const formula of shown) formula.style.fontSize = "";
  const scales = shown.map(formula => {
    const room = formula.clientWidth - parseFloat(getComputedStyle(formula).paddingLeft);
    const widths = Array.from(formula.querySelectorAll(".base"), part => part.getBoundingClientRect().width);
    return 0.97 * room / Math.max(...widths); /* with room for rounding */
  });
  scales.forEach((scale, i) => { if (scale < 1) shown[i].style.fontSize = `${Math.max(scale, least)}em`; });
}

/** Typesets each formula as it nears the screen, so that a long page opens at once. */
function typeset() {
  const formulas = /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(".math")));
  /** @param {Element} formula */
  const render = formula => {
    if (formula.firstElementChild) return;
    /* Inline, because a displayed formula never wraps. */
    katex.render(`\\displaystyle ${formula.textContent}`, formula,
      { throwOnError: false, strict: false, maxExpand: 1e5 });
  };
  const watcher = new IntersectionObserver(entries => {
    const near = entries.filter(entry => entry.isIntersecting && !entry.target.firstElementChild)
      .map(entry => /** @type {HTMLElement} */ (entry.target));
    near.forEach(render);
    fitFormulas(near);
  }, { rootMargin: "100%" });
  let atOnce = 2000; /* characters */
  for (const formula of formulas) {
    atOnce -= (formula.textContent || "").length;
    if (atOnce > 0) render(formula);
    else watcher.observe(formula);
  }
  onLayout(printing => {
    if (printing) formulas.forEach(render);
    fitFormulas(formulas, printing ? 0 : LEAST_FORMULA_SCALE);
  });
  /* Widths are right only in KaTeX's own fonts, which must be ready before printing begins. */
  const fonts = Array.from(/** @type {any} */ (document.fonts), (/** @type {FontFace} */ font) => font.load());
  Promise.allSettled(fonts).then(() => fitFormulas(formulas));
}

/** So that many warnings do not push the result out of sight. On paper, all are shown. */
function foldWarnings() {
  const rest = Array.from(document.querySelectorAll("main > .warning")).slice(WARNINGS_IN_SIGHT);
  if (rest.length < 2) return;
  const fold = document.createElement("details");
  rest[0].before(fold);
  add(fold, "summary", { textContent: `${rest.length} more warnings` });
  fold.append(...rest);
  onLayout(printing => { fold.open = fold.open || printing; });
}
