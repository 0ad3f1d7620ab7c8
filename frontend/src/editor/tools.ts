import { showTool } from "../canvas/controls";
import { nearest, type Vec } from "../canvas/geometry";
import { Gestures, panTool } from "../canvas/gestures";
import { ScaleForm } from "../canvas/scale";
import type { Viewport } from "../canvas/viewport";
import { find } from "../lib/dom";
import { type Config, call } from "./api";
import { toast } from "./messages";
import { PlaceTool } from "./place";
import { Ruler } from "./ruler";
import type { Sheet } from "./sheet";

export const TOOLS = ["place", "pan", "ruler", "scale", "light"] as const;
export type ToolName = (typeof TOOLS)[number];

/** The tools of the rail: which one has the pointer, and which form shows in place of the list of points. */
export class Tools {
  readonly place: PlaceTool;
  active: ToolName = "place";
  readonly gestures: Gestures;
  private readonly ruler: Ruler;
  private readonly scale: ScaleForm;

  constructor(
    private readonly viewport: Viewport,
    private readonly config: Config,
    private readonly onChange: () => void,
  ) {
    this.gestures = new Gestures(viewport);
    this.place = new PlaceTool(viewport);
    this.place.onAim = (at) => this.ruler.read(at);
    this.ruler = new Ruler(viewport, config.spans, (at) => this.stepOff(at));
    this.scale = new ScaleForm(viewport, async (mm_per_px, scope) => {
      const task = this.place.sheet?.task;
      if (!task) return;
      await call("PUT", `tasks/${task.id}/scale/`, { mm_per_px, scope });
      task.mm_per_px = [mm_per_px, mm_per_px];
      this.resetScale();
      toast(gettext("The scale is saved."));
      this.choose("place");
    });
    viewport.painters.push(
      (scene) => this.place.paint(scene, this.ruler.numbersIn(scene)),
      (scene) => this.ruler.paint(scene, this.active === "ruler"),
      (scene) => this.active === "scale" && this.scale.tool.paint(scene, true),
    );
    this.gestures.tool = this.place;
    bindLight(viewport);
  }

  setSheet(sheet: Sheet | null): void {
    this.gestures.cancel();
    this.place.sheet = sheet;
    this.place.hover(null);
    this.ruler.reset(sheet?.task ?? null);
    this.resetScale();
    if (sheet && this.active !== "place" && this.active !== "light") this.choose("place");
  }

  /** Choosing the active tool again returns to placing. */
  toggle(name: ToolName): void {
    this.choose(name === this.active ? "place" : name);
  }

  choose(name: ToolName): void {
    const { place, ruler, scale } = this;
    this.active = name;
    if (name === "scale") this.resetScale();
    this.gestures.cancel();
    this.gestures.tool = {
      place,
      pan: panTool,
      ruler: ruler.tool,
      scale: this.isScaleLocked ? panTool : scale.tool,
      light: place,
    }[name];
    this.viewport.stage.style.cursor = this.gestures.tool.hover(null);
    showTool(name, TOOLS);
    find("#editor").dataset.tool = name;
    this.viewport.stage.focus();
    this.viewport.magnify(null);
    this.viewport.redraw();
    this.onChange();
  }

  /** What to do with a tool that takes the pointer away from the points. */
  get prompt(): string | undefined {
    const prompts: Partial<Record<ToolName, string>> = {
      pan: gettext("Drag to move the photo. Choose Place to go on."),
      ruler: gettext("Draw from one landmark to the other. The ruler stays when you go back to Place."),
      scale: this.isScaleLocked
        ? gettext("This image has a scale already. Only a manager can change it.")
        : gettext("Draw along an object whose length you know."),
    };
    return prompts[this.active];
  }

  private get isScaleLocked(): boolean {
    return !this.config.manager && Boolean(this.place.sheet?.task.mm_per_px);
  }

  private resetScale(): void {
    this.scale.reset(this.place.sheet?.task.mm_per_px ?? null, this.isScaleLocked);
  }

  /** The form keeps its distances for the other side, so a second Enter would stack two points. */
  private stepOff(at: Vec): void {
    const { sheet } = this.place;
    if (sheet && nearest(sheet.places, at, 0.01) === null) sheet.place(at);
    else toast(gettext("A point lies there already. Change the distances for the next one."));
  }
}

function bindLight(viewport: Viewport): void {
  const form = find<HTMLFormElement>("#light-form");
  const factor = (name: string) => 2 ** find<HTMLInputElement>(`[name=${name}]`, form).valueAsNumber;
  form.addEventListener("input", () => viewport.setLight(factor("brightness"), factor("contrast")));
  form.addEventListener("reset", () => viewport.setLight(1, 1));
}
