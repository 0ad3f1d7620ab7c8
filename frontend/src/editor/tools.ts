import { showTool } from "../canvas/controls";
import { Gestures, panTool } from "../canvas/gestures";
import { ScaleForm } from "../canvas/scale";
import type { Viewport } from "../canvas/viewport";
import { find } from "../lib/dom";
import { call, type Span } from "./api";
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
  private readonly gestures: Gestures;
  private readonly ruler: Ruler;
  private readonly scale: ScaleForm;

  constructor(
    private readonly viewport: Viewport,
    spans: Span[],
    private readonly onChange: () => void,
  ) {
    this.gestures = new Gestures(viewport);
    this.place = new PlaceTool(viewport);
    this.place.onAim = (at) => this.ruler.read(at);
    this.ruler = new Ruler(viewport, spans, (at) => this.place.sheet?.place(at));
    this.scale = new ScaleForm(viewport, async (mm_per_px, scope) => {
      const task = this.place.sheet?.task;
      if (!task) return;
      await call("PUT", `tasks/${task.id}/scale/`, { mm_per_px, scope });
      task.mm_per_px = [mm_per_px, mm_per_px];
      toast(gettext("The scale is saved."));
      this.choose("place");
    });
    viewport.painters.push(
      (scene) => this.place.paint(scene),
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
    this.scale.reset(sheet?.task.mm_per_px ?? null);
    if (sheet && this.active !== "place" && this.active !== "light") this.choose("place");
  }

  /** Choosing the active tool again returns to placing. */
  toggle(name: ToolName): void {
    this.choose(name === this.active ? "place" : name);
  }

  choose(name: ToolName): void {
    const { place, ruler, scale } = this;
    this.active = name;
    this.gestures.cancel();
    this.gestures.tool = { place, pan: panTool, ruler: ruler.tool, scale: scale.tool, light: place }[name];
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
      scale: gettext("Draw along an object whose length you know."),
    };
    return prompts[this.active];
  }
}

function bindLight(viewport: Viewport): void {
  const form = find<HTMLFormElement>("#light-form");
  const factor = (name: string) => 2 ** find<HTMLInputElement>(`[name=${name}]`, form).valueAsNumber;
  form.addEventListener("input", () => viewport.setLight(factor("brightness"), factor("contrast")));
  form.addEventListener("reset", () => viewport.setLight(1, 1));
}
