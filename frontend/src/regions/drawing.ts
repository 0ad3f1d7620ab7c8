import { button, setText } from "../canvas/controls";
import { nearest, type Rect, subtract, type Vec } from "../canvas/geometry";
import type { Pointer, Stroke } from "../canvas/gestures";
import { handleUnder } from "../canvas/line";
import { lookOfPoint } from "../canvas/palette";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import type { Scheme, Task } from "../editor/api";
import { belongsToFocus } from "../editor/keys";
import { toast } from "../editor/messages";
import { ON_THE_DOT } from "../editor/place";
import type { Sheet } from "../editor/sheet";
import { shortName } from "../editor/words";
import { find } from "../lib/dom";
import { Controls, closeLine, drawingPrompt } from "./controls";
import { type Board, chosenPlaces, type Outline } from "./outline";
import { drawNames, drawShape, drawSketch } from "./paint";
import { areaOf, covers, roomIn } from "./shapes";
import { RegionSheet } from "./sheet";
import { OutlineTool } from "./tool";

/** Room that a region's label leaves round a point. In pixels of the screen. */
const CLEAR = 10;

/** The editor's part for regions. It is loaded with the first scheme that has some. */
export class Drawing {
  private sheet: RegionSheet | null = null;
  private readonly tool: OutlineTool;
  private readonly controls = new Controls(find("#point .segments"), () => this.board);

  constructor(private readonly viewport: Viewport) {
    this.tool = new OutlineTool(viewport);
    // Before the page's own keys, while Esc may still mean leaving another tool.
    addEventListener("keydown", (event) => this.onKey(event), { capture: true });
  }

  newSheet(task: Task, scheme: Scheme): Sheet {
    return new RegionSheet(task, scheme);
  }

  open(sheet: Sheet | null): void {
    this.sheet = sheet instanceof RegionSheet ? sheet : null;
  }

  /** After the panel, which knows only of points. */
  render(): void {
    const { sheet } = this;
    const outline = this.board?.outline ?? null;
    this.controls.render(outline);
    button("visible").disabled = outline !== null;
    const selected = sheet?.selected ?? null;
    if (!sheet?.isRegion(selected)) return;
    const chosen = sheet.outlineOf(selected);
    const part = describeFocus(chosen);
    if (part) setText(find("#selected"), part);
    for (const way of ["left", "up", "down", "right"]) button(way).disabled = !chosenPlaces(chosen).length;
  }

  get submitLabel(): string | undefined {
    return this.board?.outline.sketch?.path.length ? gettext("Close outline") : undefined;
  }

  get prompt(): string | undefined {
    const { sheet, board } = this;
    if (!sheet || !board) return undefined;
    const name = shortName(sheet.point);
    const drawn =
      sheet.stateOf(sheet.current) === "proposed"
        ? gettext("%(name)s is proposed. Drag, mend or redraw what is wrong, then submit.")
        : gettext("Drag a corner, an edge or all of %(name)s to adjust it, then submit.");
    const text = board.outline.shape.length ? drawn : gettext("%(name)s is absent. Submit, or choose Draw.");
    return drawingPrompt(board.outline, name) ?? interpolate(text, { name }, true);
  }

  /** Submit closes an open line first, and no image is sent with one. True if the press was used for that. */
  holdsSubmit(isSweeping: boolean): boolean {
    if (closeLine(this.board)) return true;
    const index = this.sheet?.unfinished[0];
    if (!this.sheet || index === undefined || isSweeping) return false;
    this.sheet.choose(index);
    this.reveal();
    const name = shortName(this.sheet.point);
    toast(interpolate(gettext("The outline of %(name)s is still open."), { name }, true));
    return true;
  }

  /** Bring the current region into view, unless some of it is. */
  reveal(): void {
    const { shape = [], sketch } = this.board?.outline ?? {};
    const at = sketch?.path.at(-1) ?? (shape.length ? roomIn(shape).at : null);
    if (at) this.viewport.reveal(at);
  }

  /** Whether the pointer is about a region, and not about a point. */
  claims(pointer: Pointer): boolean {
    const { sheet, board, viewport } = this;
    if (!sheet) return false;
    const sketch = board?.outline.sketch;
    // As while a point waits, a drag that starts on a dot moves that dot.
    const isOnDot = nearest(sheet.places, pointer.at, ON_THE_DOT / viewport.view.scale) !== null;
    if (sketch) return sketch.path.length > 0 || !isOnDot;
    if (sheet.isArmed || isOnDot) return false;
    const kind = board && this.tool.hit(board.outline, pointer)?.kind;
    if (kind === "corner" || kind === "edge") return true;
    if (handleUnder(sheet.places, pointer, viewport) !== null) return false;
    return Boolean(kind) || this.regionUnder(sheet, pointer.at) !== null;
  }

  /** With no pointer, or one that is not claimed, nothing is hinted at. */
  hover(pointer: Pointer | null): string | null {
    const claimed = pointer && this.claims(pointer) ? pointer : null;
    const isOnOther = claimed !== null && this.otherUnder(claimed) !== null;
    const cursor = this.tool.hover(isOnOther ? null : this.board, claimed);
    return claimed && cursor;
  }

  press(start: Pointer): Stroke | null {
    const { sheet, board, viewport } = this;
    const other = this.otherUnder(start);
    if (other === null) return board && this.tool.press(board, start);
    // A click chooses that region. A drag moves the photo, so that no region moves unasked.
    return {
      move: ({ at, hasTravelled }) => {
        if (hasTravelled)
          viewport.pan(subtract(viewport.view.toScreen(at), viewport.view.toScreen(start.at)));
        return null;
      },
      finish: ({ hasTravelled, isRepeat }) => hasTravelled || isRepeat || sheet?.choose(other, false),
      cancel: () => {},
    };
  }

  /** Without labels, the regions are not tinted either. Returns the plates of their names. */
  paint(scene: Scene, showsLabels: boolean): Rect[] {
    const { sheet, board } = this;
    if (!sheet) return [];
    const regions = sheet.scheme.points.flatMap((point, index) => {
      if (!sheet.isRegion(index)) return [];
      const isSelected = index === sheet.current;
      const outline = isSelected && board ? this.tool.shown(board) : sheet.outlineOf(index);
      const isProposed = sheet.stateOf(index) === "proposed";
      return {
        ...outline,
        isSelected,
        isProposed,
        text: shortName(point),
        colour: lookOfPoint(point).colour,
      };
    });
    regions.sort((a, b) => Number(a.isSelected) - Number(b.isSelected));
    for (const { shape, sketch, colour, isSelected, isProposed } of regions) {
      const isGoing = sketch?.mode === "redraw";
      const fill = showsLabels && !isGoing ? (isSelected ? 0.1 : 0.2) : 0;
      drawShape(scene, shape, {
        colour,
        fill,
        width: isSelected && !isGoing ? 2.25 : 1.75,
        dash: isGoing ? [3, 6] : isProposed ? [9, 4] : [],
      });
      if (!isSelected && sketch) drawSketch(scene, sketch, null, colour);
      else if (isSelected && board) this.tool.paint(scene, board, colour);
    }
    if (scene.inLoupe || !showsLabels) return [];
    const dots = sheet.places.flatMap((at) => (at ? scene.view.toScreen(at) : []));
    const room = dots.map(({ x, y }) => ({
      x: x - CLEAR,
      y: y - CLEAR,
      width: 2 * CLEAR,
      height: 2 * CLEAR,
    }));
    return drawNames(scene, regions, room);
  }

  private get board(): Board | null {
    return this.sheet?.board ?? null;
  }

  /** The smallest, so that a region inside another can be reached. */
  private regionUnder({ shapes }: RegionSheet, at: Vec): number | null {
    const areas = shapes.map((shape) => (covers(shape, at) ? Math.max(...shape.map(areaOf)) : Infinity));
    const least = Math.min(...areas);
    return least < Infinity ? areas.indexOf(least) : null;
  }

  /** A region other than the current one that a click would choose. */
  private otherUnder(pointer: Pointer): number | null {
    const { sheet, board } = this;
    const kind = board && this.tool.hit(board.outline, pointer)?.kind;
    if (!sheet || sheet.isArmed || kind === "corner" || kind === "edge") return null;
    const index = this.regionUnder(sheet, pointer.at);
    return index === sheet.current ? null : index;
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key !== "Escape" || belongsToFocus(event) || find("#editor").dataset.tool !== "place") return;
    const { board } = this;
    board?.change({ ...board.outline, sketch: null, focus: null });
  }
}

/** What the arrows and Clear act on, if it is less than the whole region. */
function describeFocus({ sketch, focus }: Outline): string {
  if (sketch?.path.length) return gettext("Last corner");
  if (!focus) return "";
  return focus.corner === undefined ? gettext("This part") : gettext("This corner");
}
