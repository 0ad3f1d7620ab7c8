import { spotlight } from "../canvas/draw";
import {
  add,
  isInside,
  keepInside,
  nearest,
  type Rect,
  subtract,
  toRect,
  type Vec,
} from "../canvas/geometry";
import type { Pointer, Stroke, Tool } from "../canvas/gestures";
import { handleUnder } from "../canvas/line";
import { type Dot, drawDots, drawLabels, drawLinks } from "../canvas/marks";
import { lookOf } from "../canvas/palette";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import type { Drawing } from "../regions/drawing";
import type { Sheet } from "./sheet";
import { shortName } from "./words";

/** While a point waits to be placed, only a drag from a dot as it is drawn moves that dot. In screen pixels. */
export const ON_THE_DOT = 6;

/** Places and drags the points of a sheet, and draws them. */
export class PlaceTool implements Tool {
  sheet: Sheet | null = null;
  showsLabels = true;
  /** Set once a scheme has regions. */
  regions: Drawing | null = null;
  /** Told where the pointer aims, in pixels of the image. */
  onAim: (at: Vec | null) => void = () => {};
  /** The point under way. The sheet hears of it only on release. */
  private moving: { index: number; at: Vec } | null = null;
  private hovered: number | null = null;
  private aim: Vec | null = null;

  constructor(private readonly viewport: Viewport) {}

  hover(pointer: Pointer | null): string {
    const { sheet } = this;
    this.hovered = sheet && pointer && this.pointUnder(sheet, pointer);
    this.aim = pointer?.at ?? null;
    this.onAim(this.aim);
    this.viewport.redraw();
    const cursor = this.regions?.hover(pointer);
    if (cursor) return cursor;
    if (sheet?.isArmed) return "crosshair";
    return this.hovered === null ? "grab" : "move";
  }

  press(start: Pointer): Stroke | null {
    const { sheet } = this;
    if (!sheet) return null;
    if (this.regions?.claims(start)) return this.regions.press(start);
    const grabbed = this.pointUnder(sheet, start);
    const canPlace = sheet.isArmed && isInside(start.at, sheet.task);
    if (grabbed === null && !canPlace) return null;
    const offset = subtract(sheet.places[grabbed ?? -1] ?? start.at, start.at);
    // A click on a dot places the waiting point there; only a drag takes the dot along.
    const locate = ({ at, hasTravelled }: Pointer) =>
      grabbed !== null && (hasTravelled || !canPlace)
        ? { index: grabbed, at: keepInside(add(at, offset), sheet.task) }
        : { index: sheet.current, at: keepInside(at, sheet.task) };
    return {
      move: (pointer) => {
        this.moving = locate(pointer);
        this.onAim(this.moving.at);
        return this.moving.at;
      },
      finish: (pointer) => {
        this.moving = null;
        const { index, at } = locate(pointer);
        if (pointer.isRepeat && !pointer.hasTravelled) return;
        if (canPlace && index === sheet.current) sheet.place(at, pointer.shiftKey);
        else if (pointer.hasTravelled) sheet.move(index, at);
        else if (!sheet.isArmed) sheet.choose(index, false);
      },
      cancel: () => {
        this.moving = null;
      },
    };
  }

  paint(scene: Scene, obstacles: Rect[]): void {
    const { sheet, moving } = this;
    if (!sheet) return;
    const { places } = sheet;
    if (moving) places[moving.index] = moving.at;
    const dots = this.dots(sheet, places);
    if (sheet.task.box && !scene.inLoupe) spotlight(scene, toRect(sheet.task.box));
    const plates = this.regions?.paint(scene, this.showsLabels) ?? [];
    if (scene.inLoupe) {
      drawDots(
        scene,
        dots
          .filter((dot) => dot.at !== moving?.at)
          .map((dot) => ({ ...dot, isHollow: true, isSelected: false, isDoubtful: false })),
      );
      return;
    }
    const links = sheet.scheme.lines.map((line) => line.map((name) => places[sheet.indexOf(name)]));
    drawLinks(
      scene,
      links.filter((ends): ends is [Vec, Vec] => ends.every(Boolean)),
    );
    drawLabels(scene, dots, moving?.at ?? this.aim, [...obstacles, ...plates]);
    drawDots(scene, dots);
  }

  private dots(sheet: Sheet, places: (Vec | null)[]): Dot[] {
    const selected = this.moving?.index ?? sheet.selected;
    return sheet.scheme.points.flatMap((point, index) => {
      const at = places[index];
      if (!at) return [];
      const state = sheet.stateOf(index);
      const isSelected = index === selected || (index === this.hovered && !this.moving);
      return {
        at,
        isSelected,
        look: lookOf(point.meridian),
        label: this.showsLabels || isSelected ? shortName(point) : undefined,
        isHollow: state === "occluded" || (state === "open" && sheet.isNextOccluded),
        isTentative: state === "proposed" || state === "doubtful",
        isDoubtful: state === "doubtful",
      };
    });
  }

  private pointUnder(sheet: Sheet, pointer: Pointer): number | null {
    if (!sheet.isArmed) return handleUnder(sheet.places, pointer, this.viewport);
    return nearest(sheet.places, pointer.at, ON_THE_DOT / this.viewport.view.scale);
  }
}
