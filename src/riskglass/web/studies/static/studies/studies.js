"use strict";

// Leaving a form by a link would drop its changes unseen, such as the tick that keeps a leaking column out.
const edited = new WeakSet();
document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));
document.addEventListener("submit", ({ target }) => edited.delete(target));
window.addEventListener("beforeunload", (event) => {
  if ([...document.querySelectorAll("form[data-guarded]")].some((form) => edited.has(form))) event.preventDefault();
});

// The next page may come between the halves of a double click, with another question's answer under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".question button, .remedies button, [name=likeliest]")) event.preventDefault();
});

// The main model is not compared with itself.
const hideMainModel = () => {
  const main = document.getElementById("id_main")?.value;
  for (const box of document.querySelectorAll("input[name=others]")) {
    box.closest("div").style.display = box.value === main ? "none" : "";
  }
};
for (const name of ["DOMContentLoaded", "change", "htmx:afterSettle"]) document.addEventListener(name, hideMainModel);
