import { button, setText, stamp } from "../canvas/controls";
import type { Box } from "../canvas/geometry";
import { describeFailure } from "../canvas/scale";
import { find } from "../lib/dom";
import { request } from "../lib/http";

export interface Target {
  /** Null until it is saved. */
  id: number | null;
  number: string;
  box: Box | null;
  side: string;
  annotated: boolean;
}

/** An image's targets as the manager edits them, and their list beside the photo. */
export class Targets {
  onChange: () => void = () => {};
  selected: Target | undefined;
  private readonly message = find("#targets-message");
  private stored = "";

  constructor(
    public all: Target[],
    private readonly url: string,
  ) {
    this.load(all);
    addEventListener("beforeunload", (event) => this.isChanged && event.preventDefault());
  }

  nameOf({ number }: Target): string {
    return number ? interpolate(gettext("Target %(number)s"), { number }, true) : gettext("New target");
  }

  select(target: Target): void {
    this.selected = target;
    this.renderState();
  }

  /** A new box goes to the selected target if that has none, and otherwise makes a new target. */
  setBox(owner: Target | null, box: Box): void {
    const target = owner ?? (this.selected?.box === null ? this.selected : this.add());
    target.box = box;
    this.selected = target;
    this.render();
  }

  async save(): Promise<void> {
    const targets = this.all.map(({ id, box, side }) => ({ id, box, side }));
    // A second press, or an edit made meanwhile, would make the new targets twice.
    const tools = find("#image-tools");
    tools.inert = true;
    try {
      this.load((await request<{ targets: Target[] }>("PUT", this.url, { targets })).targets);
      setText(this.message, gettext("The targets are saved."));
    } catch (error) {
      setText(this.message, describeFailure(error));
    }
    tools.inert = false;
  }

  revert(): void {
    this.load(JSON.parse(this.stored));
  }

  private get isChanged(): boolean {
    return JSON.stringify(this.all) !== this.stored;
  }

  private load(targets: Target[]): void {
    this.all = targets;
    this.stored = JSON.stringify(targets);
    this.selected = targets[0];
    this.render();
  }

  private add(): Target {
    const target = { id: null, number: "", box: null, side: "", annotated: false };
    this.all.push(target);
    return target;
  }

  /** An image always keeps one target, so the last only loses its box. */
  private remove(target: Target): void {
    if (this.all.length > 1) this.all = this.all.filter((other) => other !== target);
    else target.box = null;
    this.selected = this.all[0];
    this.render();
  }

  private render(): void {
    find("#targets").replaceChildren(...this.all.map((target) => this.row(target)));
    this.renderState();
  }

  private renderState(): void {
    find("#targets")
      .querySelectorAll("[name=select]")
      .forEach((row, index) => {
        row.ariaPressed = String(this.all[index] === this.selected);
      });
    for (const action of ["save", "revert"]) button(action).disabled = !this.isChanged;
    setText(this.message, this.isChanged ? gettext("Not saved yet.") : "");
    this.onChange();
  }

  private row(target: Target): HTMLElement {
    const row = stamp("#target-row");
    const side = find<HTMLSelectElement>("select", row);
    const remove = find<HTMLButtonElement>("[name=remove]", row);
    find(".name", row).textContent = this.nameOf(target);
    find(".when-whole", row).hidden = target.box !== null;
    find(".when-annotated", row).hidden = !target.annotated;
    find("[name=select]", row).addEventListener("click", () => this.select(target));
    side.value = target.side;
    side.addEventListener("change", () => {
      target.side = side.value;
      this.select(target);
    });
    remove.disabled = this.all.length > 1 ? target.annotated : !target.box;
    remove.addEventListener("click", () => this.remove(target));
    return row;
  }
}
