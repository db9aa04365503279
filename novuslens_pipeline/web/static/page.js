// Every page works as plain links and forms. This swaps pages in place, so that the reader keeps
// their place, and follows new passes.

import { place, settle } from "./viewport.js";

const POLL_MILLISECONDS = 2500;
const DOUBLE_CLICK_MILLISECONDS = 450;
const byId = (id) => document.getElementById(id);
let newest = 0;
let loading = false;

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, address: response.url, ok: response.ok };
}

// History reads the log and may wait for a writer, so it follows once the rest is on screen.
async function include() {
  const slot = document.querySelector("[data-include]");
  if (!slot) return;
  const found = await fetchPage(slot.querySelector("a").href).catch(() => null);
  const part = found?.page.getElementById("included");
  if (part) slot.replaceChildren(part);
}

function carryOver(page) {
  for (const field of document.querySelectorAll("input[id]:not([type=file])")) {
    const twin = page.getElementById(field.id);
    if (twin && field.value !== field.defaultValue) twin.value = field.value;
    if (twin) twin.checked = field.checked;
  }
  for (const open of document.querySelectorAll("details[id][open]")) {
    page.getElementById(open.id)?.setAttribute("open", "");
  }
  const history = byId("included");
  if (history) page.querySelector("[data-include]")?.append(history);
}

function swap(page, { refresh, toDetails, samePage }) {
  const before = { place: place(), focus: document.activeElement?.id, y: scrollY };
  const detailsScroll = byId("details")?.scrollTop;
  if (refresh) carryOver(page);
  document.title = page.title;
  document.body.replaceWith(page.body);
  settle(before.place, !refresh);
  scrollTo(0, samePage ? before.y : 0);
  const keepsFocus = refresh || !toDetails || before.focus?.startsWith("cell-");
  const focus = (keepsFocus && byId(before.focus)) || (toDetails && byId("details"));
  (focus || (!refresh && byId("main")) || null)?.focus({ preventScroll: true });
  if (refresh) byId("details")?.scrollTo(0, detailsScroll);
  if (toDetails && byId("details")?.getBoundingClientRect().top > innerHeight * 0.7) {
    byId("details").scrollIntoView();
  }
  showSearch();
  include();
}

// The server never repeats what was sought, in case it was a person's id.
function showSearch() {
  if (byId("q")) byId("q").value ||= new URL(location).searchParams.get("q") ?? "";
}

async function go(address, { push = true, refresh = false, toDetails = false } = {}) {
  const turn = ++newest;
  loading = true;
  document.body.classList.toggle("busy", !refresh);
  try {
    const found = await fetchPage(address);
    if (turn !== newest) return;
    const next = new URL(found.address);
    const samePage = next.pathname === location.pathname;
    const now = new URL(location).searchParams;
    if (push && samePage && now.has("zoom") && now.get("scope") === next.searchParams.get("scope")) {
      next.searchParams.set("zoom", now.get("zoom"));
    }
    if (push) history.pushState(null, "", next);
    else if (!samePage) history.replaceState(null, "", next);
    swap(found.page, { refresh, toDetails, samePage });
  } catch {
    if (byId("unreachable")) byId("unreachable").hidden = false;
  } finally {
    if (turn === newest) loading = false;
    document.body.classList.remove("busy");
  }
}

const inOrder = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;

async function follow() {
  const line = document.querySelector("[data-follow]");
  if (line && !loading && !document.hidden) {
    try {
      const response = await fetch(line.dataset.follow, { signal: AbortSignal.timeout(10000) });
      const [now, shown] = [await response.json(), JSON.parse(line.dataset.status)];
      byId("unreachable").hidden = true;
      const moved = JSON.stringify(now, inOrder) !== JSON.stringify(shown, inOrder);
      if (moved && !loading && line.isConnected) await go(location.href, { push: false, refresh: true });
    } catch {
      if (byId("unreachable")) byId("unreachable").hidden = false;
    }
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

let lastClick = {};

document.addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href]");
  const href = link?.getAttribute("href");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!href?.startsWith("/") || modified || event.defaultPrevented || "leave" in link.dataset) return;
  event.preventDefault();
  // The first click replaces the element, so the browser's own double-click may never fire.
  const again = lastClick.href === href && event.timeStamp - lastClick.at < DOUBLE_CLICK_MILLISECONDS;
  lastClick = { href, at: event.timeStamp };
  go((again && link.dataset.refocus) || href, { toDetails: "details" in link.dataset });
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "get") {
    // No refresh may cut in while a write is on its way, nor a second press send it again.
    loading = true;
    for (const button of form.querySelectorAll("button")) button.disabled = true;
    return;
  }
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  go(`${form.getAttribute("action")}?${query}`, { toDetails: "details" in form.dataset });
});
document.addEventListener("change", (event) => event.target.closest("[data-at-once]")?.requestSubmit());
document.addEventListener("keydown", (event) => {
  if (event.target.closest?.("input, select, textarea")) return;
  if (event.key === "Escape") document.querySelector(".details > .close")?.click();
  if (event.key === "/" && byId("q")) {
    event.preventDefault();
    byId("q").focus();
  }
});
addEventListener("popstate", () => location.hash || go(location.href, { push: false }));

settle(null, true);
showSearch();
include();
setTimeout(follow, POLL_MILLISECONDS);
