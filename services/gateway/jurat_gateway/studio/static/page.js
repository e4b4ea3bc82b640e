// Fetching from the Studio, and changing the page in place without losing focus, scroll or what was typed.

export const OVERLAY_PARAMETERS = ["run", "runDetails", "error"];

export class Refusal extends Error {
  constructor({ message, field }) {
    super(message);
    this.field = field;
  }
}

/** Gives the reply's JSON, or its HTML as text. Throws a Refusal. */
export async function request(address, options = {}) {
  const project = encodeURIComponent(document.body.dataset.project ?? "");
  let response;
  try {
    response = await fetch(address, { ...options, headers: { "x-studio": "1", "x-project": project, ...options.headers } });
  } catch {
    throw new Refusal({ message: "The server did not answer. Check that it is running, and try again." });
  }
  if (!response.headers.get("content-type")?.includes("json")) {
    if (!response.ok) throw new Refusal({ message: `The server answered ${response.status}. Try again.` });
    return response.text();
  }
  const reply = await response.json();
  if (reply.error?.code === "unauthenticated") {
    location.assign(`/signin?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

export function parse(html) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  localizeTimes(body);
  return body;
}

let refreshes = 0;

/** Render this address again, and bring `<main>` up to date. */
export async function refresh() {
  const turn = ++refreshes;
  const address = new URL(location);
  for (const name of OVERLAY_PARAMETERS) address.searchParams.delete(name);
  const html = await request(address);
  if (turn !== refreshes) return;
  morph(document.querySelector("main"), parse(html).querySelector("main"));
  document.dispatchEvent(new Event("studio:refreshed"));
}

/** Make the children of `shown` equal to those of `fresh`. An element with `data-keep` is left as it is. */
export function morph(shown, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const present = shown.childNodes[index];
    const match = node.nodeType === Node.ELEMENT_NODE && idOf(node)
      ? [...shown.children].find((child) => idOf(child) === idOf(node))
      : present;
    if (!match || match.nodeName !== node.nodeName || idOf(match) !== idOf(node)) {
      shown.insertBefore(node, present ?? null);
      return;
    }
    // Moving an element would take its focus, so what stands before it goes instead.
    while (shown.childNodes[index] !== match) shown.childNodes[index].remove();
    update(match, node);
  });
  while (shown.childNodes.length > wanted.length) shown.lastChild.remove();
}

// A form's `id` property is its field of that name, if it has one.
const idOf = (node) => node.getAttribute?.("id") ?? "";

const BROWSER_STATE = new Set(["open", "aria-busy"]);

function update(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-keep") || shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (BROWSER_STATE.has(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  morph(shown, fresh);
}

export function toast(text) {
  const note = Object.assign(document.createElement("p"), { textContent: text });
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), 3000 + 50 * text.length);
}

const recent = new Intl.RelativeTimeFormat("en", { style: "short" });
const dated = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function localizeTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const when = new Date(time.dateTime);
    const seconds = Math.round((when - Date.now()) / 1000);
    const distance = Math.abs(seconds);
    time.title = when.toLocaleString();
    if (distance >= 86400 || time.closest("[data-exact-times]")) time.textContent = dated.format(when);
    else if (distance >= 3600) time.textContent = recent.format(Math.trunc(seconds / 3600), "hour");
    else if (distance >= 60) time.textContent = recent.format(Math.trunc(seconds / 60), "minute");
    else time.textContent = seconds > 1 ? recent.format(seconds, "second") : "just now";
  }
}
