import { drawTag, strokeRect, strokeRing } from "../canvas/draw";
import {
  add,
  type Box,
  between,
  farCorner,
  isInside,
  keepInside,
  type Rect,
  type Size,
  subtract,
  toRect,
  type Vec,
} from "../canvas/geometry";
import type { Pointer, Stroke, Tool } from "../canvas/gestures";
import { handleUnder } from "../canvas/line";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import type { Target, Targets } from "./targets";

/** A box narrower than this on screen was a slip of the hand. */
const SMALLEST = 8;

/** Clockwise from the top left, so that opposite corners are two apart. */
function corners(rect: Rect): Vec[] {
  const far = farCorner(rect);
  return [rect, { x: far.x, y: rect.y }, far, { x: rect.x, y: far.y }];
}

/** In whole pixels, so that rounding errors cannot push a box off the image. */
function toBox(rect: Rect): Box {
  const [x, y, far] = [Math.round(rect.x), Math.round(rect.y), farCorner(rect)];
  return [x, y, Math.round(far.x) - x, Math.round(far.y) - y];
}

/** Draws, moves and resizes the boxes of an image's targets. */
export class BoxTool implements Tool {
  /** The box under way, and whose it is unless it is new. */
  private live: { target: Target | null; rect: Rect } | null = null;

  constructor(
    private readonly viewport: Viewport,
    private readonly size: Size,
    private readonly targets: Targets,
  ) {}

  hover(pointer: Pointer | null): string {
    return pointer && this.grip(pointer) ? "move" : "crosshair";
  }

  press(start: Pointer): Stroke {
    const grip = this.grip(start);
    const target = grip?.target ?? null;
    const shape = (at: Vec): Rect => {
      if (grip && !grip.anchor) return this.shifted(grip.rect, subtract(at, start.at));
      return between(grip?.anchor ?? keepInside(start.at, this.size), keepInside(at, this.size));
    };
    return {
      move: ({ at, hasTravelled }) => {
        if (hasTravelled) this.live = { target, rect: shape(at) };
        return grip && !grip.anchor ? null : keepInside(at, this.size);
      },
      finish: ({ at, hasTravelled }) => {
        this.live = null;
        const box = toBox(shape(at));
        const isLargeEnough = Math.min(box[2], box[3]) * this.viewport.view.scale >= SMALLEST;
        if (hasTravelled && isLargeEnough) this.targets.setBox(target, box);
        else if (target) this.targets.select(target);
      },
      cancel: () => {
        this.live = null;
      },
    };
  }

  paint({ context, view, inLoupe }: Scene): void {
    const { live, targets } = this;
    for (const target of targets.all) {
      const rect = live?.target === target ? live.rect : target.box && toRect(target.box);
      if (!rect) continue;
      const onScreen = view.rectToScreen(rect);
      const isSelected = target === targets.selected;
      strokeRect(context, onScreen, isSelected ? 2 : 1);
      if (inLoupe) continue;
      drawTag(context, targets.nameOf(target), add(onScreen, { x: 8, y: 8 }), isSelected);
      if (isSelected) for (const corner of corners(onScreen)) strokeRing(context, corner, 4, 2);
    }
    if (live && !live.target) strokeRect(context, view.rectToScreen(live.rect), 2);
  }

  /** The box that a press takes hold of: by a corner, with the opposite one as anchor, or else whole. */
  private grip(pointer: Pointer): { target: Target; rect: Rect; anchor?: Vec } | undefined {
    const boxes = this.targets.all
      .flatMap((target) => (target.box ? [{ target, rect: toRect(target.box) }] : []))
      .sort((a, b) => a.rect.width * a.rect.height - b.rect.width * b.rect.height);
    for (const box of boxes) {
      const corner = handleUnder(corners(box.rect), pointer, this.viewport);
      if (corner !== null) return { ...box, anchor: corners(box.rect)[(corner + 2) % 4] };
    }
    return boxes.find(({ rect }) => isInside(subtract(pointer.at, rect), rect));
  }

  private shifted(rect: Rect, by: Vec): Rect {
    const room = { width: this.size.width - rect.width, height: this.size.height - rect.height };
    return { ...rect, ...keepInside(add(rect, by), room) };
  }
}
