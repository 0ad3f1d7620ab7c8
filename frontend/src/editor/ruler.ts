import { setText } from "../canvas/controls";
import { drawTag, measureTag, strokeLine, strokeRing } from "../canvas/draw";
import {
  add,
  distance,
  dot,
  isInside,
  middle,
  normal,
  type Rect,
  subtract,
  times,
  unit,
  type Vec,
} from "../canvas/geometry";
import { LineTool } from "../canvas/line";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import { element, find } from "../lib/dom";
import type { Span, Task } from "./api";

/** Cun along a ruler and to its side, converted to and from pixels that need not be square. */
class Frame {
  private readonly step: Vec;

  constructor(
    private readonly line: [Vec, Vec],
    readonly cun: number,
    private readonly aspect: number,
  ) {
    this.step = times(this.square(line[1]), 1 / cun);
  }

  toImage(along: number, aside = 0): Vec {
    const { x, y } = add(times(this.step, along), times(normal(this.step), aside));
    return add(this.line[0], { x, y: y / this.aspect });
  }

  toCun(at: Vec): [along: number, aside: number] {
    const offset = times(this.square(at), 1 / dot(this.step, this.step));
    return [dot(offset, this.step), dot(offset, normal(this.step))];
  }

  private square(at: Vec): Vec {
    const { x, y } = subtract(at, this.line[0]);
    return { x, y: y * this.aspect };
  }
}

/** The proportional ruler: a line between two landmarks, divided into the cun of a standard span. */
export class Ruler {
  readonly tool: LineTool;
  private readonly form = find<HTMLFormElement>("#ruler-form");
  private readonly span = find<HTMLSelectElement>("[name=span]", this.form);
  private task: Task | null = null;

  constructor(
    private readonly viewport: Viewport,
    spans: Span[],
    onPlace: (at: Vec) => void,
  ) {
    this.tool = new LineTool(viewport, () => this.render());
    for (const region of new Set(spans.map((span) => span.region))) {
      const group = element("optgroup", { label: region });
      const own = spans.filter((span) => span.region === region);
      group.append(...own.map(({ label, cun }) => new Option(label, String(cun))));
      this.span.append(group);
    }
    this.form.addEventListener("input", () => this.render());
    find("[name=reverse]", this.form).addEventListener("click", () => this.tool.reverse());
    find("[name=remove]", this.form).addEventListener("click", () => this.tool.clear());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.target) onPlace(this.target);
    });
  }

  reset(task: Task | null): void {
    this.task = task;
    this.tool.clear();
  }

  /** Say where a place lies on the ruler. */
  read(at: Vec | null): void {
    const cun = at && this.frame?.toCun(at);
    const text = gettext("%(along)s cun along, %(aside)s cun to the side");
    const values = cun && { along: cun[0].toFixed(1), aside: Math.abs(cun[1]).toFixed(1) };
    setText(find("#reading"), values ? interpolate(text, values, true) : "");
  }

  paint(scene: Scene, isActive: boolean): void {
    const { frame, target } = this;
    if (frame) drawTicks(scene, frame);
    this.tool.paint(scene, isActive);
    if (!frame || !target || !isActive) return;
    const { context, view } = scene;
    const foot = frame.toImage(frame.toCun(target)[0]);
    context.setLineDash([4, 4]);
    strokeLine(context, view.toScreen(foot), view.toScreen(target), 1);
    strokeRing(context, view.toScreen(target), 9);
  }

  /** Where the ticks' numbers stand, for labels to keep clear of. */
  numbersIn(scene: Scene): Rect[] {
    return this.frame ? tickNumbers(scene, this.frame) : [];
  }

  private get frame(): Frame | null {
    const { line } = this.tool;
    const [x, y] = this.task?.mm_per_px ?? [1, 1];
    return line && this.span.value ? new Frame(line, Number(this.span.value), y / x) : null;
  }

  /** The place that the form's distances step off, if it is on the photo. */
  private get target(): Vec | null {
    const value = (name: string) => find<HTMLInputElement>(`[name=${name}]`, this.form).valueAsNumber;
    const at = this.frame?.toImage(value("along"), value("aside") || 0);
    return at && this.task && isInside(at, this.task) ? at : null;
  }

  private render(): void {
    for (const button of this.form.querySelectorAll("button")) {
      button.disabled = !(button.type === "submit" ? this.target : this.tool.line);
    }
    const cun = this.span.value;
    const text = cun ? gettext("The line spans %(cun)s cun") : gettext("The line spans");
    setText(find("#ruler-span"), interpolate(text, { cun }, true));
    this.read(null);
    this.viewport.redraw();
  }
}

function onScreen({ view }: Scene, frame: Frame) {
  const place = (along: number) => view.toScreen(frame.toImage(along));
  return { place, spacing: distance(place(0), place(1)), across: normal(unit(subtract(place(1), place(0)))) };
}

function tickNumbers(scene: Scene, frame: Frame): (Rect & { text: string })[] {
  const { place, spacing, across } = onScreen(scene, frame);
  const every = Math.ceil(24 / spacing);
  return Array.from({ length: Math.floor(frame.cun / every) + 1 }, (_, step) => {
    const text = String(step * every);
    const size = measureTag(scene.context, text);
    return { text, ...size, ...subtract(subtract(place(step * every), times(across, 20)), middle(size)) };
  });
}

function drawTicks(scene: Scene, frame: Frame): void {
  const { place, spacing, across } = onScreen(scene, frame);
  for (let along = 0; along <= frame.cun; along += spacing > 16 ? 0.5 : 1) {
    const arm = times(across, Number.isInteger(along) ? 7 : 3.5);
    strokeLine(scene.context, subtract(place(along), arm), add(place(along), arm), 1);
  }
  if (!scene.inLoupe) for (const tag of tickNumbers(scene, frame)) drawTag(scene.context, tag.text, tag);
}
