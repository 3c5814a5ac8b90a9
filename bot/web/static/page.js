// Send actions and bring the page up to date, without losing the reader's place.
import * as rows from "./rows.js";

const POLL_MS = 1000;
const toast = () => document.getElementById("toast");
const regionsOf = (page) => [...page.querySelectorAll("[data-region]")];
// Each region as the server last sent it.
const sent = new Map(regionsOf(document).map((region) => [region.id, region.outerHTML]));
let newest = 0;
let timer;

export const busy = () => document.body.hasAttribute("aria-busy");

export function complain(text) {
  const box = Object.assign(document.createElement("div"), { className: "refused" });
  box.append(Object.assign(document.createElement("p"), { textContent: text }));
  // The action before it can still be undone.
  box.append(...toast().querySelectorAll("button"));
  toast().replaceChildren(box);
}

function swap(region) {
  const old = document.getElementById(region.id);
  if (!old || sent.get(region.id) === region.outerHTML) return;
  sent.set(region.id, region.outerHTML);
  const opened = [...old.querySelectorAll("details")].map((fold) => fold.open);
  region.querySelectorAll("details").forEach((fold, index) => (fold.open = opened[index] ?? false));
  if (region.id !== "toast") return old.replaceWith(region);
  // Screen readers announce only what changes inside a live region that stays.
  old.replaceChildren(...region.childNodes);
  old.dataset.acts = region.dataset.acts;
}

function show({ page, address }) {
  // A merge or a split may have moved the group, or the session has ended.
  if (address.pathname !== location.pathname) return location.replace(address);
  const place = rows.position();
  const focused = document.activeElement;
  const ticked = rows.ticked();
  regionsOf(page).forEach(swap);
  rows.tick(ticked);
  rows.restore(place, { focus: !focused.isConnected });
  watch();
}

async function load(address, options) {
  const reply = await fetch(address, { headers: { Accept: "text/html" }, ...options });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) throw new RangeError(page.getElementById("problem")?.textContent ?? `The server answered ${reply.status}.`);
  return { page, address: new URL(reply.url) };
}

export async function refresh() {
  if (busy() || document.hidden) return watch();
  const turn = ++newest;
  const address = new URL(document.forms.acts.elements.back.value, location);
  address.searchParams.set("acts", toast().dataset.acts);
  try {
    const loaded = await load(address);
    if (turn === newest) show(loaded);
  } catch {
    watch(10 * POLL_MS);
  }
}

function watch(wait = POLL_MS) {
  clearTimeout(timer);
  if (document.forms.acts.hasAttribute("data-live")) timer = setTimeout(refresh, wait);
}

// Resolves to whether the server took it.
export async function send(address, fields) {
  if (busy()) return false;
  newest++;
  document.body.setAttribute("aria-busy", "true");
  try {
    const loaded = await load(address, { method: "POST", body: new URLSearchParams(fields) });
    rows.select(() => false);
    rows.tick([]);
    sent.delete("toast");
    show(loaded);
    return true;
  } catch (error) {
    complain(error instanceof RangeError ? error.message : "No answer came, or you are signed out. Reload the page.");
    return false;
  } finally {
    document.body.removeAttribute("aria-busy");
    document.dispatchEvent(new Event("settled"));
  }
}

const shareable = new URL(location);
shareable.searchParams.delete("acts");
history.replaceState(null, "", shareable);
document.addEventListener("visibilitychange", refresh);
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
watch();
