// The Send page works without this. It says what is going on, and keeps choices through a refresh.

const review = () => document.getElementById("send-review");
const markOf = (form) => form?.elements.saw.value;
const fieldsOf = (form) => [...form.querySelectorAll("select, textarea, input:not([type=hidden], [type=file])")];
let edited = null;

function say(form, text, isBad = false) {
  const line = form.querySelector(".send-status");
  line.textContent = text;
  line.classList.toggle("bad", isBad);
}

function showOutdated(form) {
  form.classList.add("outdated");
  say(form, "The settings have changed since the last check.");
  const confirm = document.getElementById("send-confirm");
  if (!confirm) return;
  confirm.textContent = "Check again";
  confirm.removeAttribute("formaction");
}

document.addEventListener("input", ({ target }) => {
  const form = review();
  if (!form?.contains(target)) return;
  edited = { mark: markOf(form), values: fieldsOf(form).map((each) => [each.value, each.checked]) };
  showOutdated(form);
});

document.addEventListener("swapped", () => {
  const form = review();
  if (!form || edited?.mark !== markOf(form)) return;
  fieldsOf(form).forEach((each, index) => ([each.value, each.checked] = edited.values[index]));
  showOutdated(form);
});

// Captured, so that a file over the limit is stopped before the page marks itself as busy.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("sending" in form.dataset)) return;
  const files = [...form.querySelectorAll("input[type=file]")].flatMap((input) => [...input.files]);
  const largest = Number(form.dataset.largest);
  const isOver = files.reduce((sum, file) => sum + file.size, 0) > largest;
  if (isOver || (!files.length && form !== review())) {
    event.preventDefault();
    event.stopPropagation();
    const over = `That is over ${largest / 1e6} MB. Pack it with gzip, or use the command or the watched folder.`;
    return say(form, isOver ? over : "Choose a file first.", true);
  }
  say(form, event.submitter?.hasAttribute("formaction") ? "Adding it, and redrawing the map…" : "Reading the file…");
}, true);

// A mend names a field, which may be folded away.
document.addEventListener("click", (event) => {
  const href = event.target.closest?.(".send-lines a[href^='#']")?.getAttribute("href");
  const field = href && document.getElementById(href.slice(1));
  if (!field?.matches("input, select, textarea")) return;
  event.preventDefault();
  field.closest("details")?.setAttribute("open", "");
  field.focus();
});
