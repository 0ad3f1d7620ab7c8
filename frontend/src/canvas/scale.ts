import { find } from "../lib/dom";
import { HttpError } from "../lib/http";
import { distance } from "./geometry";
import { LineTool } from "./line";
import type { Viewport } from "./viewport";

export type Scope = "image" | "project";
export type Scale = [x: number, y: number];

export function describeFailure(error: unknown): string {
  return error instanceof HttpError ? error.message : gettext("There is no connection to the server.");
}

/** Works out millimetres per pixel from a line along an object of known length. */
export class ScaleForm {
  readonly tool: LineTool;
  private readonly form = find<HTMLFormElement>("#scale-form");
  private readonly length = find<HTMLInputElement>("[name=length]", this.form);
  private readonly output = find("output", this.form);
  private stored: Scale | null = null;
  private isLocked = false;

  constructor(viewport: Viewport, save: (mmPerPx: number, scope: Scope) => Promise<void>) {
    this.tool = new LineTool(viewport, () => this.render());
    this.length.addEventListener("input", () => this.render());
    this.form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const { measured } = this;
      if (!measured) return;
      try {
        await save(measured, new FormData(this.form).get("scope") === "project" ? "project" : "image");
        this.reset([measured, measured], this.isLocked);
      } catch (error) {
        this.output.textContent = describeFailure(error);
      }
    });
  }

  /** Start afresh, showing the scale that the image has now. A locked one can only be read. */
  reset(stored: Scale | null, isLocked = false): void {
    this.stored = stored;
    this.isLocked = isLocked;
    for (const part of this.form.querySelectorAll<HTMLElement>(".pair, button")) part.hidden = isLocked;
    this.tool.clear();
  }

  private get measured(): number | null {
    const { line } = this.tool;
    const millimetres = this.length.valueAsNumber;
    return line && millimetres > 0 && !this.isLocked ? millimetres / distance(...line) : null;
  }

  private render(): void {
    const { measured, stored } = this;
    const show = (text: string, values: number[]) => {
      const scale = [...new Set(values)].map((value) => Number(value.toPrecision(4))).join(" × ");
      this.output.textContent = interpolate(text, { scale }, true);
    };
    find<HTMLButtonElement>("[type=submit]", this.form).disabled = !measured;
    if (measured) show(gettext("Measured: %(scale)s mm per pixel"), [measured]);
    else if (stored) show(gettext("Saved scale: %(scale)s mm per pixel"), stored);
    else this.output.textContent = gettext("This image has no scale yet.");
  }
}
