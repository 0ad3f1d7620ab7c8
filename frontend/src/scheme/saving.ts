import { setText } from "../canvas/controls";
import { ask } from "../editor/messages";
import { find } from "../lib/dom";
import { HttpError, request } from "../lib/http";
import { finishRenaming, isRenaming } from "./details";
import { allNamesOf, type Draft, definition } from "./draft";
import { attempt } from "./problems";
import type { Store } from "./store";
import { listVersions } from "./versions";

/** The stored version that the edits build on. */
interface Base {
  version: number;
  names: string[];
}

/** The picture is left out of the text: it may be a megabyte, and this is compared at each key. */
const textOf = (draft: Draft) => JSON.stringify(definition({ ...draft, picture: null }));

class Saving {
  private base: Base;
  /** A version that someone else saved meanwhile, of which the user has been told. */
  private rival?: Base;
  private saved: Draft;
  private isBusy = false;

  constructor(private readonly store: Store) {
    this.saved = store.draft;
    this.base = { version: store.config.version, names: allNamesOf(store.draft) };
  }

  start(): void {
    const { store } = this;
    find("#undo").onclick = () => attempt(async () => store.undo());
    find("#save").onclick = () => attempt(() => this.save(this.base));
    find("#conflict button").onclick = () => attempt(() => this.save(this.rival ?? this.base));
    addEventListener("beforeunload", (event) => {
      if (this.isChanged || isRenaming(store)) event.preventDefault();
    });
    store.onRender(() => this.paint(this.isChanged || isRenaming(store)));
    if (this.base.version) attempt(() => listVersions(store));
  }

  private get isChanged(): boolean {
    const { draft } = this.store;
    return draft.picture !== this.saved.picture || textOf(draft) !== textOf(this.saved);
  }

  private paint(isChanged: boolean): void {
    const { store } = this;
    const number = this.base.version;
    const stored = number ? interpolate(gettext("Version %(number)s is in use."), { number }, true) : "";
    setText(find("#save-state"), isChanged ? gettext("Not saved yet.") : stored);
    setText(find("#news"), store.news);
    find("#save-bar").hidden = !isChanged && !store.canUndo && !store.news && find("#problem").hidden;
    find<HTMLButtonElement>("#undo").disabled = !store.canUndo;
    find<HTMLButtonElement>("#save").disabled = !isChanged || this.isBusy || !allNamesOf(store.draft).length;
  }

  private async save(base: Base): Promise<void> {
    const { store } = this;
    await store.checking;
    await finishRenaming(store);
    if (this.isBusy) return;
    const { draft } = store;
    const faulty = draft.points.find((point) => typeof point.tolerance_mm === "string");
    if (faulty) store.select(faulty.name);
    else if (!(await this.confirm(base, allNamesOf(draft)))) return;
    this.isBusy = true;
    store.render();
    try {
      await this.send(draft, base);
    } finally {
      this.isBusy = false;
      store.render();
    }
  }

  private async send(draft: Draft, base: Base): Promise<void> {
    const { store } = this;
    const body = { scheme: definition(draft), based_on: base.version };
    try {
      const { version } = await request<{ version: number }>("POST", store.config.urls.schemes, body);
      [this.base, this.saved] = [{ version, names: allNamesOf(draft) }, draft];
    } catch (failure) {
      if (failure instanceof HttpError && failure.status === 409) {
        const [newest] = await listVersions(store);
        this.rival = newest && { ...newest, names: [...newest.names, ...newest.regions] };
      }
      throw failure;
    }
    store.say(gettext("Saved."));
    await listVersions(store);
  }

  private async confirm(base: Base, names: string[]): Promise<boolean> {
    const changes = {
      removed: base.names.filter((name) => !names.includes(name)),
      added: names.filter((name) => !base.names.includes(name)),
    };
    const isSame = !changes.removed.length && !changes.added.length;
    if (isSame || !base.version || !this.store.config.mayHaveAnnotations) return true;
    for (const [id, changed] of Object.entries(changes)) {
      find(`#${id}`).hidden = !changed.length;
      find(`#${id} .names`).textContent = changed.join(", ");
    }
    return (await ask(find("#changes-dialog"))) === "save";
  }
}

export function setUpSaving(store: Store): void {
  new Saving(store).start();
}
