import { find } from "../lib/dom";

/** Show a dialog. Resolves to the value of the button that closed it, or "" for none. */
export function ask(dialog: HTMLDialogElement): Promise<string> {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

let toastTimer = 0;

export function toast(text: string): void {
  const element = find("#toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 5000);
}

/** Show what lists this reason in `data-pause`, and hide the rest. */
export function showPause(why: string | null): void {
  for (const notice of document.querySelectorAll<HTMLElement>("[data-pause]")) {
    notice.hidden = !notice.dataset.pause?.split(" ").includes(why ?? "");
  }
}
