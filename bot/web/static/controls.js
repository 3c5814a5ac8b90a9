// What the buttons, dialogs and filters do.
import { complain, send } from "./page.js";
import * as rows from "./rows.js";

const NOTHING_CHOSEN = "Choose a group first: j and k move, and x selects.";
// Fixed when a dialog opens, since the list may change behind it.
let asked = [];
let ticked = [];

function fieldsFor(groups, numbers, more) {
  const fields = new FormData(document.forms.acts);
  fields.delete("group");
  fields.delete("numbers");
  for (const { id } of groups) fields.append("group", id);
  for (const number of numbers) fields.append("numbers", number);
  for (const [name, value] of more) fields.append(name, value);
  return fields;
}

function reach() {
  if (ticked.length) return `This applies to #${ticked.join(", #")}.`;
  const count = asked.reduce((sum, { open }) => sum + Number(open), 0);
  return `This closes at most ${count} open ${count === 1 ? "issue" : "issues"}.`;
}

function open(name) {
  const dialog = document.getElementById(`${name}-dialog`);
  const subject = dialog.querySelector("[data-subject]");
  asked = rows.subjects();
  ticked = rows.ticked();
  if (subject && !asked.length) return complain(NOTHING_CHOSEN);
  if (subject) subject.textContent = asked.length > 1 ? `${asked.length} groups` : asked[0].title;
  dialog.querySelector("[data-reach]")?.replaceChildren(reach());
  dialog.showModal();
  dialog.querySelector("form input")?.select();
}

function visit(address) {
  const groups = rows.subjects().map(({ id }) => ["group", id]);
  const issue = new FormData(document.forms.acts).getAll("number").map((number) => ["number", number]);
  if (groups.length) location.assign(`${address}?${new URLSearchParams([...groups, ...issue])}`);
  else complain(NOTHING_CHOSEN);
}

function complete(input) {
  const typed = input.value.trim().toLowerCase();
  const matching = [...input.list.options].filter((option) => option.value.includes(typed));
  if (matching.length === 1) input.value = matching[0].value;
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const { opens, closes, visits, copies } = button?.dataset ?? {};
  if (opens) open(opens);
  if (closes !== undefined) button.closest("dialog").close();
  if (visits) visit(visits);
  if (copies) {
    await navigator.clipboard.writeText(document.getElementById(copies).textContent);
    button.textContent = "Copied";
  }
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  // A field named `action` hides the form's own property.
  const address = submitter?.getAttribute("formaction") ?? document.forms.acts.getAttribute("action");
  if (form.id === "acts") {
    event.preventDefault();
    if (submitter.name && !rows.subjects().length) return complain(NOTHING_CHOSEN);
    send(address, fieldsFor(rows.subjects(), rows.ticked(), submitter.name ? [[submitter.name, submitter.value]] : []));
  } else if (form.dataset.action) {
    form.querySelectorAll("[data-completes]").forEach(complete);
    // What was typed stays until the server has taken it.
    if (await send(address, fieldsFor(asked, ticked, [["action", form.dataset.action], ...new FormData(form)]))) form.reset();
  }
});

const filters = document.querySelector(".filters");
filters?.addEventListener("change", ({ target }) => target.matches("select") && filters.requestSubmit());
filters?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value || (name === "sort" && value === "priority")) formData.delete(name);
});

// Going back to the queue finds the same view and row.
const home = document.querySelector(".top nav a").pathname;
const left = JSON.parse(sessionStorage.getItem(home));
if (filters) {
  if (left?.address === document.forms.acts.elements.back.value) rows.restore(left.position);
  addEventListener("pagehide", () => {
    sessionStorage.setItem(home, JSON.stringify({ address: document.forms.acts.elements.back.value, position: rows.position() }));
  });
} else if (left) {
  document.querySelector("[data-returns]")?.setAttribute("href", left.address);
}
