// Dialogs. Those in #overlays belong to a parameter of the address, so they survive reload, Back and Forward.
import { OVERLAY_PARAMETERS, morph, parse, request, toast } from "./page.js";

const overlays = document.getElementById("overlays");
const inMemory = new Map();
let turns = 0;

const evidenceKey = (id) => `evidence ${JSON.stringify([document.body.dataset.project, id])}`;
const heldEvidence = (id) => inMemory.get(evidenceKey(id)) ?? sessionStorage.getItem(evidenceKey(id));

function holdEvidence(root) {
  for (const evidence of root.querySelectorAll("[data-evidence]")) {
    const key = evidenceKey(evidence.dataset.evidence);
    inMemory.set(key, evidence.outerHTML);
    try {
      sessionStorage.setItem(key, evidence.outerHTML);
    } catch {
      // The tab's storage is full, so this one is held for this page alone.
    }
  }
}

function present() {
  for (const dialog of overlays.querySelectorAll("dialog:not(:modal)")) {
    dialog.removeAttribute("open");
    dialog.showModal();
  }
}

function dismiss(dialog) {
  // Closing gives the focus back. By the time that its event fires, the dialog is off the page and goes unheard.
  dialog.close();
  dialog.remove();
}

/** Show the dialogs that the address asks for, and no others. */
async function follow() {
  const turn = ++turns;
  const wanted = new URLSearchParams(location.search);
  for (const dialog of overlays.querySelectorAll("dialog")) if (!wanted.get(dialog.dataset.parameter)) dismiss(dialog);
  if (!OVERLAY_PARAMETERS.some((name) => wanted.get(name))) return;
  const held = heldEvidence(wanted.get("error"));
  try {
    const headers = { "x-overlays-only": "1", ...(held && { "x-evidence-held": "1" }) };
    const fresh = parse(await request(location.href, { headers }));
    holdEvidence(fresh);
    if (turn !== turns) return;
    fresh.querySelector("[data-evidence-held]")?.replaceWith(...parse(held).childNodes);
    morph(overlays, fresh);
    present();
  } catch (error) {
    toast(error.message);
  }
}

function go(address) {
  history.pushState(null, "", address);
  follow();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[data-overlay]");
  const opener = target.closest("[data-open]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    if (link.href) go(link.href);
  } else if (opener) document.getElementById(opener.dataset.open).showModal();
  else if (target.closest("[data-close]")) target.closest("dialog").close();
  else return;
  event.preventDefault();
});

// On the press and not the click, which would also end a selection that is dragged out of the dialog.
overlays.addEventListener("mousedown", ({ target, offsetX: x, offsetY: y }) => {
  if (target.matches("dialog") && (x < 0 || y < 0 || x > target.offsetWidth || y > target.offsetHeight)) target.close();
});

overlays.addEventListener(
  "close",
  ({ target }) => {
    const address = new URL(location);
    address.searchParams.delete(target.dataset.parameter);
    target.remove();
    go(address);
  },
  { capture: true },
);

addEventListener("popstate", follow);
holdEvidence(document);
present();
