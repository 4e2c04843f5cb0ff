/* Brings to life whatever parts the page has. */
/* global Player, Plots, showFigure, fitTable, typeset, foldWarnings, watchLayout */
"use strict";

{
  foldWarnings();
  const players = Array.from(document.querySelectorAll(".player"))
    .filter(section => section.querySelector(".film")).map(section => new Player(section));
  document.querySelectorAll(".plots").forEach(section => new Plots(section, players[0]));
  document.querySelectorAll("script.figure").forEach(showFigure);
  document.querySelectorAll(".table").forEach(fitTable);
  if (typeof katex !== "undefined") typeset();
  watchLayout();

  addEventListener("keydown", event => {
    const target = /** @type {Element} */ (event.target);
    if (event.key !== " " || !players.length || target.matches("button, select, summary, [type=checkbox]")) return;
    event.preventDefault();
    players[0].play(!players[0].playing);
  });
}
