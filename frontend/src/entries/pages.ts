import htmx from "htmx.org";
import { find } from "../lib/dom";
import { setUpUpload } from "../pages/upload";

Object.assign(htmx.config, { allowEval: false, includeIndicatorStyles: false, historyCacheSize: 0 });

for (const form of document.querySelectorAll<HTMLFormElement>("form.upload")) setUpUpload(form);

// A job that ends changes what the page shows. Reloading must not cost the user any typing, an upload or a click.
let typed = false;
let leaving = false;
window.addEventListener("beforeunload", () => {
  leaving = true;
  setTimeout(() => {
    leaving = false; // it was a download, or the user stayed
  }, 3000);
});
document.addEventListener("input", (event) => {
  typed ||= !(event.target as Element).matches("[type=file], select");
});
document.addEventListener("job-ended", () => {
  if (!typed && !leaving && !document.querySelector("form[data-busy]")) location.reload();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? (event.target as HTMLElement).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  history.replaceState(null, "", location.href); // a reload must not post again and make another secret
  button.addEventListener("click", () => {
    find<HTMLInputElement>("input", button.parentElement ?? document).select();
    // navigator.clipboard does not exist over plain http on a clinic's network.
    if (document.execCommand("copy")) find("span", button).textContent = gettext("Copied");
  });
}
