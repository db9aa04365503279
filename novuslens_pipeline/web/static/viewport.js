// Pan and zoom. Panning is the browser's own scrolling, so touch and keys need no code.

const SMALLEST_READABLE = 0.68;
// A drawing shrinks this far to save the reader from scrolling down it.
const COMFORTABLE = 0.8;
const STEP = 1.25;
const DRAG_PIXELS = 5;

const viewport = () => document.getElementById("viewport");
const drawing = () => viewport().querySelector("svg");
const natural = () => drawing().viewBox.baseVal;
const scale = () => drawing().width.baseVal.value / natural().width;

function resize(to) {
  drawing().setAttribute("width", natural().width * to);
  drawing().setAttribute("height", natural().height * to);
}

function zoom(to, x = viewport().clientWidth / 2, y = viewport().clientHeight / 2) {
  const bounded = Math.min(3, Math.max(0.1, to));
  const ratio = bounded / scale();
  // A drawing smaller than its frame is centred, so the scroll position alone does not place it.
  const [frame, box] = [viewport(), drawing()].map((each) => each.getBoundingClientRect());
  resize(bounded);
  viewport().scrollTo((frame.left + x - box.left) * ratio - x, (frame.top + y - box.top) * ratio - y);
  const address = new URL(location);
  address.searchParams.set("zoom", bounded.toFixed(2));
  history.replaceState(null, "", address);
}

function fitting(height) {
  return Math.min(1, (viewport().offsetWidth - 20) / natural().width, height / natural().height);
}

const tallest = () => parseFloat(getComputedStyle(viewport()).maxHeight) - 4;

function zoomBy(how) {
  zoom({ in: scale() * STEP, out: scale() / STEP, fit: fitting(tallest()) }[how]);
}

function bringIntoView(element, always) {
  const [frame, box] = [viewport(), element].map((each) => each.getBoundingClientRect());
  if (always || box.left < frame.left || box.right > frame.right) {
    viewport().scrollLeft += (box.left + box.right - frame.left - frame.right) / 2;
  }
  if (box.top < frame.top || box.bottom > frame.bottom) {
    viewport().scrollTop += (box.top + box.bottom - frame.top - frame.bottom) / 2;
  }
}

// What the address is about: the selected cell or link, or else the centre of a scope or what-if.
export function subject() {
  const marks = [".box.chosen", ".arrow.chosen .head", ".box.subject", ".box.lost"];
  return viewport() && marks.map((each) => drawing().querySelector(each)).find(Boolean);
}

export function place() {
  if (!viewport()) return null;
  const { scrollLeft, scrollTop, dataset } = viewport();
  return { view: dataset.view, scale: scale(), scrollLeft, scrollTop };
}

// `before` is the reader's place on the page that this one replaced.
export function settle(before, followSelection) {
  if (!viewport()) return;
  const chosen = drawing().querySelector(".box.chosen");
  if (before?.view === viewport().dataset.view) {
    resize(before.scale);
    viewport().scrollTo(before.scrollLeft, before.scrollTop);
    if (chosen && followSelection) bringIntoView(chosen, false);
    return;
  }
  const asked = Number(new URL(location).searchParams.get("zoom"));
  const opening = fitting(tallest()) >= COMFORTABLE ? fitting(tallest()) : fitting(Infinity);
  resize(asked >= 0.1 && asked <= 3 ? asked : Math.max(SMALLEST_READABLE, opening));
  const start = subject() ?? drawing().querySelector(".box");
  if (start) bringIntoView(start, true);
}

let drag = null;

document.addEventListener("pointerdown", (event) => {
  const inside = event.target.closest?.("#viewport svg");
  drag = inside && event.pointerType === "mouse" && event.button === 0 ? { moved: 0 } : null;
});
document.addEventListener("pointermove", (event) => {
  if (!drag || !event.buttons || !viewport()) return;
  drag.moved += Math.abs(event.movementX) + Math.abs(event.movementY);
  viewport().scrollBy(-event.movementX, -event.movementY);
});
document.addEventListener("dragstart", (event) => drag && event.preventDefault());
document.addEventListener("click", (event) => {
  // The end of a drag is not a click on whatever lies under it.
  if (drag?.moved > DRAG_PIXELS) event.preventDefault();
  drag = null;
  const how = event.target.closest?.("[data-zoom]")?.dataset.zoom;
  if (how) zoomBy(how);
}, true);
document.addEventListener("wheel", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !event.target.closest?.("#viewport")) return;
  event.preventDefault();
  const frame = viewport().getBoundingClientRect();
  const factor = Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200);
  zoom(scale() * factor, event.clientX - frame.left, event.clientY - frame.top);
}, { passive: false });
document.addEventListener("keydown", (event) => {
  const how = { "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key];
  if (how && !event.ctrlKey && !event.metaKey && event.target.closest?.("#viewport")) zoomBy(how);
});
