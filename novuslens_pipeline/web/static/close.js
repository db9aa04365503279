// Ticks a whole list on the Close page, or clears it if it is all ticked.

document.addEventListener("click", (event) => {
  const list = event.target.closest?.("[data-tick-all]")?.closest(".closing");
  const boxes = [...(list?.querySelectorAll("input[type=checkbox]") ?? [])];
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
});
