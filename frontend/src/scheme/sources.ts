import { find } from "../lib/dom";
import { definition } from "./draft";
import { onFile } from "./fields";
import { attempt } from "./problems";
import type { Store } from "./store";

/** Whole schemes, in and out: built-in ones and files. */
export function setUpSources(store: Store): void {
  const dialog = find<HTMLDialogElement>("#start-dialog");
  const load = (source: object) => {
    dialog.close();
    return store.load(source);
  };
  find("#open-start").onclick = () => dialog.showModal();
  find("#download").onclick = () => attempt(() => download(store));
  for (const button of document.querySelectorAll<HTMLElement>("[data-builtin]")) {
    button.onclick = () => attempt(() => load({ scheme: button.dataset.builtin }));
  }
  for (const input of document.querySelectorAll<HTMLInputElement>(".sources input")) {
    onFile(input, (file) => {
      const form = new FormData();
      form.append("file", file);
      return load(form);
    });
  }
  store.onRender(() => {
    const hasPoints = store.draft.points.length > 0;
    const hasAny = hasPoints || store.draft.regions.length > 0;
    find("#no-points").hidden = hasAny;
    for (const part of document.querySelectorAll<HTMLElement>(".when-points")) part.hidden = !hasPoints;
    for (const part of document.querySelectorAll<HTMLElement>(".when-any")) part.hidden = !hasAny;
  });
}

/** What is on the page, saved or not. */
async function download(store: Store): Promise<void> {
  await store.checking;
  const { yaml } = await store.preview({ scheme: definition(store.draft) });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([yaml], { type: "application/yaml" }));
  link.download = `${store.config.slug}.yaml`;
  link.click();
}
