// The row that the keyboard is on, and the rows that are selected.

const rows = () => [...document.querySelectorAll("tr[data-group]")];
const box = (row) => row.querySelector("input");
const selected = () => rows().filter((row) => box(row).checked);
// The issues that are ticked on a group's page.
const issueBoxes = () => [...document.querySelectorAll("input[name=numbers]")];
export const ticked = () => issueBoxes().filter((each) => each.checked).map((each) => each.value);
export const tick = (numbers) => issueBoxes().forEach((each) => (each.checked = numbers.includes(each.value)));
export const current = () => document.querySelector("tr.current");

export function goTo(row, { focus = true } = {}) {
  if (!row) return;
  current()?.classList.remove("current");
  row.classList.add("current");
  if (!focus) return;
  row.querySelector(".what a").focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

export function move(step) {
  const all = rows();
  goTo(all[Math.max(0, Math.min(all.length - 1, all.indexOf(current()) + step))]);
}

export function select(wanted) {
  for (const row of rows()) box(row).checked = wanted(row, box(row).checked);
  const count = selected().length;
  const all = document.getElementById("all");
  if (!all) return;
  all.checked = count === rows().length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("selected").textContent = count ? `${count} selected of ` : "";
}

// What an action applies to: the selected groups, the current one, or the one that the page is about.
export function subjects() {
  const only = document.querySelector("#acts [name=group]");
  if (only) return [{ id: only.value, ...only.dataset }];
  const chosen = selected().length ? selected() : [current()].filter(Boolean);
  return chosen.map((row) => ({ id: row.dataset.group, ...row.dataset }));
}

export function position() {
  const ids = rows().map((row) => row.dataset.group);
  const at = rows().indexOf(current());
  return {
    // If the current row leaves the view, the next one takes its place.
    nearest: at < 0 ? [] : [...ids.slice(at), ...ids.slice(0, at).reverse()],
    selected: selected().map((row) => row.dataset.group),
  };
}

export function restore({ nearest, selected }, options) {
  const byId = new Map(rows().map((row) => [row.dataset.group, row]));
  if (nearest.length) goTo(byId.get(nearest.find((id) => byId.has(id))) ?? rows()[0], options);
  select((row) => selected.includes(row.dataset.group));
}

document.addEventListener("change", ({ target }) => {
  select((_, checked) => (target.id === "all" ? target.checked : checked));
});
document.addEventListener("focusin", ({ target }) => goTo(target.closest?.("tr[data-group]"), { focus: false }));
