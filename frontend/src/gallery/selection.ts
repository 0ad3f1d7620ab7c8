import { find } from "../lib/dom";

/** Ticking images in the browser, and the bar of what can be done with them. */
export function setUpSelection(form: HTMLFormElement): void {
  const boxes = [...form.querySelectorAll<HTMLInputElement>("[name=ids]")];
  const page = find<HTMLInputElement>("[data-page]", form);
  const all = find<HTMLInputElement>("[name=all]", form);
  const action = find<HTMLSelectElement>("[name=action]", form);
  const bar = find("[data-actions]", form);
  let last: number | undefined;

  function show(): void {
    const count = boxes.filter((box) => box.checked).length;
    page.checked = count === boxes.length;
    page.indeterminate = count > 0 && !page.checked;
    all.checked &&= page.checked;
    bar.hidden = count === 0;
    find("[role=status]", bar).textContent = all.checked
      ? gettext("All that match")
      : interpolate(gettext("Selected: %(count)s"), { count }, true);
    for (const input of bar.querySelectorAll<HTMLInputElement>("[data-for]")) {
      input.hidden = input.disabled = input.dataset.for !== action.value;
    }
    if (all.checked)
      form.dataset.confirm = gettext("This changes every image that matches, on all pages. Go on?");
    else delete form.dataset.confirm;
  }

  for (const [at, box] of boxes.entries()) {
    box.addEventListener("click", (event) => {
      const from = event.shiftKey ? (last ?? at) : at;
      for (const between of boxes.slice(Math.min(from, at), Math.max(from, at) + 1))
        between.checked = box.checked;
      last = at;
    });
  }
  for (const master of [page, all]) {
    master.addEventListener("change", () => {
      for (const box of boxes) box.checked = master.checked;
    });
  }
  form.addEventListener("change", show);
  window.addEventListener("pageshow", show); // going back restores the ticks
  show();
}
