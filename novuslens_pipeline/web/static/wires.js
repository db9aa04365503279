// Joins the boxes of a domain's layers, wherever the browser has put them.

const SVG = "http://www.w3.org/2000/svg";
const box = (number) => document.getElementById(`node-${number}`);

function curve(start, end, frame) {
  const middle = (each) => each.left + each.width / 2 - frame.left;
  const [x, toX] = [middle(start), middle(end)];
  const [isDown, isUp] = [end.top >= start.bottom, end.bottom <= start.top];
  const y = (isUp ? start.top : start.bottom) - frame.top;
  const toY = (isDown ? end.top : end.bottom) - frame.top;
  // Between boxes side by side, the line dips under both.
  const bends = isDown || isUp ? [(y + toY) / 2, (y + toY) / 2] : [y + 18, toY + 18];
  return `M${x},${y}C${x},${bends[0]} ${toX},${bends[1]} ${toX},${toY}`;
}

function draw() {
  const layers = document.getElementById("layers");
  if (!layers) return;
  const frame = layers.getBoundingClientRect();
  const paths = JSON.parse(layers.dataset.wires).map(([start, end, classes]) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", curve(box(start).getBoundingClientRect(), box(end).getBoundingClientRect(), frame));
    path.setAttribute("class", classes);
    path.dataset.ends = `node-${start} node-${end}`;
    return path;
  });
  layers.querySelector(".wires").replaceChildren(...paths);
}

const resized = new ResizeObserver(draw);

function watch() {
  resized.disconnect();
  const layers = document.getElementById("layers");
  if (layers) resized.observe(layers);
}

function markNear(event) {
  const id = event.target.closest?.(".node")?.id;
  for (const path of document.querySelectorAll(".wires path")) {
    path.classList.toggle("near", path.dataset.ends.split(" ").includes(id));
  }
}

// A name chosen in a list further down shows its route in the drawing.
let wantsRoute = false;
document.addEventListener("click", (event) => (wantsRoute = Boolean(event.target.closest?.("[data-route]"))));
document.addEventListener("swapped", () => {
  watch();
  const chosen = wantsRoute && document.querySelector(".node[aria-current]");
  wantsRoute = false;
  if (!chosen) return;
  chosen.focus({ preventScroll: true });
  chosen.scrollIntoView({ block: "center" });
});
document.addEventListener("pointerover", markNear);
document.addEventListener("focusin", markNear);
watch();
