/* Brings to life whatever parts the page has. */
/* global Player, Plots, typeset */
"use strict";

{
  const players = Array.from(document.querySelectorAll(".player"))
    .filter(section => section.querySelector(".film")).map(section => new Player(section));
  if (typeof Dygraph !== "undefined")
    document.querySelectorAll(".plots").forEach(section => new Plots(section, players[0]));
  if (typeof katex !== "undefined") typeset();

  addEventListener("keydown", event => {
    const target = /** @type {Element} */ (event.target);
    if (event.key !== " " || !players.length || target.matches("button, select, summary, [type=checkbox]")) return;
    event.preventDefault();
    players[0].play(!players[0].playing);
  });
}
