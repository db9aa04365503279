// Keys for the Names page. Without them it is still a form of radio buttons.

const rows = () => [...document.querySelectorAll("#choices .name")];

function move(from, by) {
  const all = rows();
  const next = from ? all[all.indexOf(from) + by] : all[0];
  (next ?? (by > 0 ? document.getElementById("save") : from))?.focus();
}

document.addEventListener("keydown", (event) => {
  const save = document.querySelector("#choices #save");
  if (!save || event.altKey) return;
  const row = event.target.closest?.(".name");
  const isTyping = event.target.matches?.("input:not([type=radio])");
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && (row || !isTyping)) {
      event.preventDefault();
      save.click();
    }
    return;
  }
  // Enter in a row would otherwise record the whole page half way down it.
  if (row && event.key === "Enter") {
    if (event.target !== row) event.preventDefault();
    return move(row, 1);
  }
  if (isTyping) return event.key === "Escape" && row?.focus();
  const typed = row?.querySelector("[list]");
  const option = [...(row?.querySelectorAll("[data-key]") ?? [])].find((each) => each.dataset.key === event.key);
  if (event.key === "j" || event.key === "k") {
    move(row ?? null, event.key === "j" ? 1 : -1);
  } else if (event.key === "t" && typed) {
    typed.focus();
  } else if (option) {
    option.click();
    move(row, 1);
  } else return;
  event.preventDefault();
});

// A typed cell and a chosen one cannot both be meant.
document.addEventListener("input", (event) => {
  const row = event.target.closest?.("#choices .name");
  if (!row) return;
  if (event.target.type === "radio") row.querySelector("[list]").value = "";
  else for (const each of row.querySelectorAll("[type=radio]")) each.checked = !event.target.value && each.value === "";
});
