import { strokeLine, strokeRing } from "./draw";
import { add, distance, keepInside, nearest, subtract, type Vec } from "./geometry";
import type { Pointer, Stroke, Tool } from "./gestures";
import type { Scene } from "./surface";
import type { Viewport } from "./viewport";

/** The index of the handle under a pointer. Reach is in screen pixels, and wider for a finger. */
export function handleUnder(handles: readonly (Vec | null)[], pointer: Pointer, viewport: Viewport) {
  return nearest(handles, pointer.at, (pointer.isFinger ? 24 : 12) / viewport.view.scale);
}

/** Draws one straight line, by a drag or by two clicks. Its ends can be dragged afterwards. */
export class LineTool implements Tool {
  private ends: Vec[] = [];

  constructor(
    private readonly viewport: Viewport,
    private readonly onChange: () => void,
  ) {}

  get line(): [Vec, Vec] | null {
    const [from, to] = this.ends;
    return from && to && distance(from, to) > 0 ? [from, to] : null;
  }

  clear(): void {
    this.set([]);
  }

  reverse(): void {
    this.set([...this.ends].reverse());
  }

  hover(pointer: Pointer | null): string {
    return pointer && this.endUnder(pointer) !== null ? "move" : "crosshair";
  }

  press(start: Pointer): Stroke {
    const before = this.ends;
    const grabbed = this.endUnder(start);
    const offset = subtract(before[grabbed ?? -1] ?? start.at, start.at);
    const move = (pointer: Pointer) => {
      const at = this.onPhoto(add(pointer.at, offset));
      if (grabbed !== null) this.set(before.map((end, index) => (index === grabbed ? at : end)));
      else if (before.length === 1) this.set([...before, at]);
      else this.set(pointer.hasTravelled ? [this.onPhoto(start.at), at] : [at]);
      return at;
    };
    return { move, finish: move, cancel: () => this.set(before) };
  }

  paint({ context, view }: Scene, withHandles: boolean): void {
    const ends = this.ends.map((end) => view.toScreen(end));
    if (ends[0] && ends[1]) strokeLine(context, ends[0], ends[1], 1.25);
    if (withHandles) for (const end of ends) strokeRing(context, end, 7);
  }

  private endUnder(pointer: Pointer): number | null {
    return handleUnder(this.ends, pointer, this.viewport);
  }

  private onPhoto(at: Vec): Vec {
    return this.viewport.photo ? keepInside(at, this.viewport.photo.size) : at;
  }

  private set(ends: Vec[]): void {
    this.ends = ends;
    this.viewport.redraw();
    this.onChange();
  }
}
