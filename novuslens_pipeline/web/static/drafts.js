// A page that follows a new pass must neither lose half-written text nor pass it off as written
// about the new state. The form goes on carrying what its author saw, and the server compares.

let address = location.href;

const typedIn = (form) => [...form.querySelectorAll("input[id], textarea[id]")]
  .find((field) => field.value !== field.defaultValue);

// After the full stop comes how far the log had come, which any batch moves.
const version = (form) => form.elements.saw.value.split(".")[0];

// An overtaken form is sent as a plain one, so that its refusal is a page that shows the change.
function keep(form, field) {
  const twin = document.getElementById(field.id)?.form;
  if (twin) {
    if (version(twin) === version(form)) return;
    twin.elements.saw.value = form.elements.saw.value;
    delete twin.dataset.inPlace;
    return;
  }
  const card = Object.assign(document.createElement("section"), { className: "card narrow overtaken" });
  const notice = Object.assign(document.createElement("p"), { className: "notice unknown" });
  notice.textContent = "This changed while you were writing. Your text is kept, and is not yet recorded.";
  const about = form.closest(".finding, .cause, [data-agent], .overtaken").querySelector(":scope > p:not(.notice), h2");
  delete form.dataset.inPlace;
  card.append(notice, about ?? "", form);
  document.getElementById("main")?.prepend(card);
}

new MutationObserver((changes) => {
  const before = changes.flatMap((change) => [...change.removedNodes]).find((node) => node.localName === "body");
  if (before && address === location.href) {
    for (const form of before.querySelectorAll("form[data-draft]")) {
      const field = typedIn(form);
      // A form that has been sent has its button disabled.
      if (field && !form.querySelector("button").disabled) keep(form, field);
    }
  }
  address = location.href;
}).observe(document.documentElement, { childList: true });
