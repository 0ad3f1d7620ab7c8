import { distance, isInside, keepInside, subtract, type Vec } from "../canvas/geometry";
import type { Pointer, Stroke } from "../canvas/gestures";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import {
  type Board,
  close,
  erase,
  extend,
  type Focus,
  insert,
  type Outline,
  type Sketch,
  shift,
  withPath,
} from "./outline";
import { drawCorners, drawHint, drawSketch } from "./paint";
import { closestCorner, closestEdge, lengthOf, ringAround, simplify } from "./shapes";

/**
 * In pixels of the screen. A press that stays within `aim` sets one corner, with the loupe's help;
 * one that goes further traces. A trace that is let go within `meet` of its goal has arrived.
 */
const REACH = {
  mouse: { corner: 9, edge: 6, snap: 5, aim: 14, meet: 18 },
  finger: { corner: 20, edge: 16, snap: 8, aim: 40, meet: 32 },
};
/** A trace keeps the corners that it needs to stay this close to the hand. In pixels of the screen. */
const TOLERANCE = 1;
/** The share of a trace that may run on past its start, and is then cut off. */
const OVERSHOOT = 0.25;

/** Draws and edits one outline with the pointer. The board hears of a change only on release. */
export class OutlineTool {
  /** The outline as a press that is under way would leave it. */
  private preview: Outline | null = null;
  private pointer: Pointer | null = null;

  constructor(private readonly viewport: Viewport) {}

  shown(board: Board): Outline {
    return this.preview ?? board.outline;
  }

  /** What of a finished outline lies under the pointer. */
  hit(
    { shape }: Outline,
    pointer: Pointer,
  ): { kind: "corner" | "edge" | "part"; focus: Focus; at: Vec } | null {
    for (const [kind, closest] of [
      ["corner", closestCorner],
      ["edge", closestEdge],
    ] as const) {
      const { gap, at, ...focus } = closest(shape, pointer.at);
      if (gap <= this.reach(kind, pointer)) return { kind, focus, at };
    }
    const ring = ringAround(shape, pointer.at);
    return ring < 0 ? null : { kind: "part", focus: { ring }, at: pointer.at };
  }

  hover(board: Board | null, pointer: Pointer | null): string {
    this.pointer = board && pointer;
    this.viewport.redraw();
    if (board?.outline.sketch) return "crosshair";
    const kind = board && pointer && this.hit(board.outline, pointer)?.kind;
    return kind ? { corner: "pointer", edge: "copy", part: "move" }[kind] : "grab";
  }

  press(board: Board, start: Pointer): Stroke | null {
    const { sketch } = board.outline;
    this.pointer = null;
    return sketch ? this.draw(board, sketch, start) : this.edit(board, start);
  }

  /** The open line or the corners, and what a click would do. The caller draws the shape itself. */
  paint(scene: Scene, board: Board, colour: string): void {
    const outline = this.shown(board);
    const { sketch } = outline;
    const { pointer } = this;
    if (sketch) {
      const isClosing = pointer !== null && this.isAtStart(sketch, pointer);
      const aim = pointer && (isClosing ? sketch.path[0] : this.snap(board, pointer));
      drawSketch(scene, sketch, aim ?? null, colour);
      if (aim && (isClosing || distance(aim, keepInside(pointer.at, board.size))))
        drawHint(scene, aim, "ring");
    } else if (!scene.inLoupe) {
      drawCorners(scene, outline, colour);
      const hit = pointer && this.hit(outline, pointer);
      if (hit && hit.kind !== "part") drawHint(scene, hit.at, hit.kind === "edge" ? "plus" : "ring");
    }
  }

  private draw(board: Board, sketch: Sketch, start: Pointer): Stroke | null {
    const { outline, size } = board;
    // A region often runs to the photo's edge, so a press just outside it counts.
    if (distance(start.at, keepInside(start.at, size)) > this.reach("aim", start)) return null;
    const grabbed = this.cornerOfLine(sketch, start);
    const trail = [this.snap(board, start)];
    let isTracing = false;
    const withMoved = (at: Vec) => sketch.path.map((old, index) => (index === grabbed ? at : old));
    return {
      move: (pointer) => {
        trail.push(keepInside(pointer.at, size));
        isTracing ||= grabbed < 0 && distance(pointer.at, start.at) > this.reach("aim", start);
        const at = isTracing ? keepInside(pointer.at, size) : this.snap(board, pointer);
        if (grabbed >= 0 && pointer.hasTravelled) this.preview = withPath(outline, withMoved(at));
        else this.preview = extend(outline, isTracing ? trail : [at]);
        return at;
      },
      finish: (pointer) => {
        const preview = this.release();
        if (board.outline.sketch !== sketch) return;
        if (isTracing) board.change(this.traced(outline, sketch, trail, start));
        else if (grabbed >= 0 && pointer.hasTravelled && preview) board.change(preview);
        else board.change(this.clicked(board, sketch, pointer));
      },
      cancel: (isPinch) => {
        this.release();
        // A second finger that comes to move the photo does not undo what the first has traced.
        const isWorthKeeping = isPinch && isTracing && lengthOf(trail) > 2 * this.reach("aim", start);
        if (isWorthKeeping) board.change(extend(outline, this.thin(trail)));
      },
    };
  }

  /** A corner between the open line's ends, which can be dragged. Near its end, a drag goes on drawing. */
  private cornerOfLine({ path }: Sketch, pointer: Pointer): number {
    const { corner, gap } = closestCorner([path], pointer.at);
    const isAtEnd = distance(path.at(-1) ?? pointer.at, pointer.at) <= this.reach("meet", pointer);
    return corner > 0 && !isAtEnd && gap <= this.reach("snap", pointer) ? corner : -1;
  }

  private clicked(board: Board, sketch: Sketch, pointer: Pointer): Outline {
    const { outline } = board;
    const isDouble = pointer.isRepeat && !pointer.hasTravelled;
    if (isDouble || this.isAtStart(sketch, pointer)) return close(outline) ?? outline;
    const longer = extend(outline, [this.snap(board, pointer)]);
    const isBack = closestEdge(outline.shape, pointer.at).gap <= this.reach("snap", pointer);
    return (sketch.mode === "mend" && isBack && sketch.path.length > 1 && close(longer)) || longer;
  }

  /** A trace that arrives closes the line: at its start, or for a mended stretch on the outline. */
  private traced(outline: Outline, { mode, path }: Sketch, trail: Vec[], pointer: Pointer): Outline {
    const longer = extend(outline, this.thin(trail));
    const meet = this.reach("meet", pointer);
    if (mode === "mend") {
      return (closestEdge(outline.shape, trail.at(-1) as Vec).gap <= meet && close(longer)) || longer;
    }
    const tail = tailOf(trail, OVERSHOOT * lengthOf([...path, ...trail]));
    const { corner, gap } = closestCorner([tail], path[0] ?? (trail[0] as Vec));
    const end = trail.length - tail.length + corner;
    // The closing edge stands in for the last place, which may lie just past the start.
    return (gap <= meet && close(extend(outline, this.thin(trail.slice(0, end))))) || longer;
  }

  private edit(board: Board, start: Pointer): Stroke | null {
    const { outline, size } = board;
    const hit = this.hit(outline, start);
    if (!hit) return null;
    const { kind, at } = hit;
    const focus = kind === "part" && outline.shape.length === 1 ? null : hit.focus;
    const grabbed = kind === "edge" ? insert(outline, focus as Required<Focus>, at) : { ...outline, focus };
    // The second half of a double click that closed the line must not take a corner off it.
    const wasChosen = kind === "corner" && JSON.stringify(outline.focus) === JSON.stringify(focus);
    return {
      move: (pointer) => {
        const by = subtract(pointer.at, start.at);
        const to = this.snap(board, { ...pointer, at: { x: at.x + by.x, y: at.y + by.y } });
        if (pointer.hasTravelled)
          this.preview = shift(grabbed, kind === "part" ? by : subtract(to, at), size);
        return kind === "part" ? null : to;
      },
      finish: ({ isRepeat }) => {
        const preview = this.release();
        if (board.outline.shape !== outline.shape) return;
        if (preview || !isRepeat) board.change(preview ?? grabbed);
        else if (wasChosen) board.change(erase(grabbed));
      },
      cancel: () => this.release(),
    };
  }

  private release(): Outline | null {
    const { preview } = this;
    this.preview = null;
    return preview;
  }

  private isAtStart({ mode, path }: Sketch, pointer: Pointer): boolean {
    const isLongEnough = mode !== "mend" && path.length >= 3;
    return isLongEnough && distance(path[0] as Vec, pointer.at) <= this.reach("corner", pointer);
  }

  /** Neighbours share a border, so a corner lands on another region's corner nearby, unless Shift is held. */
  private snap({ neighbours, size }: Board, pointer: Pointer): Vec {
    const { at, gap } = closestCorner(neighbours, pointer.at);
    const isNear = !pointer.shiftKey && gap <= this.reach("snap", pointer) && isInside(at, size);
    return isNear ? at : keepInside(pointer.at, size);
  }

  private thin(trail: Vec[]): Vec[] {
    return simplify(trail, TOLERANCE / this.viewport.view.scale);
  }

  /** In pixels of the image. */
  private reach(kind: keyof typeof REACH.mouse, { isFinger }: Pointer): number {
    return REACH[isFinger ? "finger" : "mouse"][kind] / this.viewport.view.scale;
  }
}

/** The end of a path, up to this length. */
function tailOf(path: Vec[], length: number): Vec[] {
  let first = path.length - 1;
  for (let left = length; first > 0; first--) {
    left -= distance(path[first] as Vec, path[first - 1] as Vec);
    if (left < 0) break;
  }
  return path.slice(first);
}
