// The keyboard. Most keys press the control that names them in `data-key`.
import "./controls.js";
import { busy } from "./page.js";
import * as rows from "./rows.js";

const MOVES = {
  j: () => rows.move(1),
  k: () => rows.move(-1),
  x: () => rows.select((row, checked) => checked !== (row === rows.current())),
  o: () => rows.current()?.querySelector(".what a").click(),
  Escape: () => rows.select(() => false),
};
// Keys typed while an action is on its way apply to the page that it brings.
const waiting = [];
const keysOn = () => localStorage.getItem("keys") !== "off";

function press(key) {
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  // At once, so that the words that follow are typed and not obeyed.
  if (control?.type === "search") return control.select();
  if (busy()) return waiting.push(key);
  // What was typed after this key was meant for another page.
  if (key === "o" || control?.matches("a, [data-visits]")) waiting.length = 0;
  if (MOVES[key]) MOVES[key]();
  else control?.click();
}

document.addEventListener("settled", () => {
  // After a refusal the rows are not where the typist expects them.
  if (document.querySelector("#toast .refused")) waiting.length = 0;
  while (waiting.length && !busy() && !document.querySelector("dialog[open]")) press(waiting.shift());
  if (!busy()) waiting.length = 0;
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && modified && target.matches("textarea")) return target.form.requestSubmit();
  // The browser would press the form's first button.
  if (key === "Enter" && target.matches("[type=checkbox]")) return event.preventDefault();
  if (modified || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), select, textarea") && !target.closest("dialog")) {
    if (key === "Escape") target.blur();
    return;
  }
  // Holding a key down may move, but never act again.
  if ((!keysOn() && key !== "?") || (event.repeat && !"jk".includes(key))) return;
  if (MOVES[key] || document.querySelector(`[data-key="${CSS.escape(key)}"]`)) {
    event.preventDefault();
    press(key);
  }
});

const toggle = document.getElementById("keys-on");
if (toggle) {
  toggle.checked = keysOn();
  toggle.addEventListener("change", () => localStorage.setItem("keys", toggle.checked ? "on" : "off"));
}
