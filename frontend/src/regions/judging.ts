import { button, setText } from "../canvas/controls";
import { dot, type Vec } from "../canvas/geometry";
import type { Pointer, Stroke } from "../canvas/gestures";
import { type Dot, drawDots, drawLabels } from "../canvas/marks";
import { raterLook } from "../canvas/palette";
import type { Scene } from "../canvas/surface";
import type { Viewport } from "../canvas/viewport";
import type { Scheme } from "../editor/api";
import { shortName } from "../editor/words";
import { find } from "../lib/dom";
import type { Case } from "../review/api";
import type { Comparison } from "../review/comparison";
import { letter } from "../review/words";
import { RegionComparison } from "./comparison";
import { Controls, closeLine } from "./controls";
import { type Board, erase } from "./outline";
import { drawNames, drawShape, fillShape } from "./paint";
import { type Shape, toShape } from "./shapes";
import { OutlineTool } from "./tool";

const WHITE = "#fff";

/** The review screen's part for regions. It is loaded with the first scheme that has some. */
export class Judging {
  private readonly tool: OutlineTool;
  private readonly controls: Controls;
  private isOnOutline = false;

  /** `editable` gives the comparison only while it may be changed. */
  constructor(
    viewport: Viewport,
    private readonly editable: () => Comparison | null,
  ) {
    this.tool = new OutlineTool(viewport);
    const clear = () => this.board?.change(erase(this.board.outline));
    this.controls = new Controls(find(".placing"), () => this.board, { "region-clear": clear });
  }

  newComparison(data: Case, scheme: Scheme): Comparison {
    return new RegionComparison(data, scheme);
  }

  /** The current region, if it is one and may be changed. */
  get board(): Board | null {
    return withRegions(this.editable())?.board ?? null;
  }

  get canUndo(): boolean {
    return withRegions(this.editable())?.canUndo ?? false;
  }

  undo(): void {
    withRegions(this.editable())?.undo();
  }

  /** True if there was an open line, which Enter closes before it confirms anything. */
  closeLine(): boolean {
    return closeLine(this.board);
  }

  /** After the panel, which knows only of points. */
  render(shown: Comparison): void {
    const comparison = withRegions(shown);
    const outline = comparison?.board?.outline ?? null;
    this.controls.render(outline);
    button("region-clear").disabled = !outline?.focus && !outline?.sketch?.path.length;
    if (!comparison) return;
    const count = comparison.open.length;
    setText(find("#point-count"), interpolate(gettext("%(count)s to decide"), { count }, true));
    if (!comparison.isDrawing) return;
    button("cancel").hidden = false;
    button("accept-all").hidden = true;
  }

  hover(board: Board, pointer: Pointer | null): string {
    this.isOnOutline = pointer !== null && this.takes(board, pointer);
    const cursor = this.tool.hover(board, this.isOnOutline ? pointer : null);
    return this.isOnOutline ? cursor : "grab";
  }

  press(board: Board, start: Pointer): Stroke | null {
    return this.takes(board, start) ? this.tool.press(board, start) : null;
  }

  paint(scene: Scene, shown: Comparison, showsOthers: boolean): void {
    const comparison = withRegions(shown);
    if (!comparison) return;
    if (showsOthers && !scene.inLoupe) drawOthers(scene, comparison);
    const { board, proposal, consensus } = comparison;
    if (!board) return;
    const letters = drawRaters(scene, comparison);
    const { shape, sketch, focus } = this.tool.shown(board);
    const isProposed = proposal !== null || shape !== board.outline.shape;
    if (proposal?.action !== "drop" && sketch?.mode !== "redraw") {
      const style = { colour: WHITE, width: 2, fill: 0.1, dash: isProposed ? [8, 6] : [] };
      drawShape(scene, isProposed ? shape : toShape(consensus?.rings), style);
    }
    // Handles would hide the lines that are being compared, so they wait until they are wanted.
    if (proposal?.action === "place" || sketch || focus || this.isOnOutline)
      this.tool.paint(scene, board, WHITE);
    if (scene.inLoupe) return;
    drawLabels(scene, letters);
    drawDots(
      scene,
      letters.map((mark) => ({ ...mark, isSelected: false })),
    );
  }

  /** A drag inside the consensus moves the photo. Only a proposal is moved as a whole. */
  private takes({ outline }: Board, pointer: Pointer): boolean {
    const action = this.editable()?.proposal?.action;
    const kind = action !== "drop" && this.tool.hit(outline, pointer)?.kind;
    return outline.sketch !== null || (kind === "part" ? action === "place" : Boolean(kind));
  }
}

function withRegions(comparison: Comparison | null): RegionComparison | null {
  return comparison instanceof RegionComparison ? comparison : null;
}

function drawOthers(scene: Scene, comparison: Comparison): void {
  const others = comparison.data.points.flatMap(({ name, rings }) => {
    const point = comparison.named(name);
    return rings && point && point !== comparison.point
      ? { shape: toShape(rings), text: shortName(point) }
      : [];
  });
  scene.context.globalAlpha = 0.55;
  for (const { shape } of others) drawShape(scene, shape, { colour: WHITE, width: 0.75 });
  scene.context.globalAlpha = 1;
  drawNames(scene, others);
}

/** Returns each rater's mark and letter, set on their outline at a side of its own. */
function drawRaters(scene: Scene, { opinions, proposal, point }: Comparison): Dot[] {
  return opinions.flatMap(({ rater, number, mark, isLeftOut }) => {
    const [shape, look] = [toShape(mark?.rings), raterLook(number)];
    for (const round of rater.region_rounds ?? []) {
      const rings = round.find(({ name }) => name === point.name)?.rings;
      drawShape(scene, toShape(rings), { colour: look.colour, width: 0.5 });
    }
    if (!shape.length) return [];
    if (proposal?.action === "drop" && !isLeftOut) fillShape(scene, shape, look.colour, 0.25);
    drawShape(scene, shape, { colour: look.colour, width: 1.5, dash: isLeftOut ? [3, 5] : [] });
    const angle = 2 * Math.PI * (number / opinions.length - 0.4);
    const at = furthest(shape, { x: Math.cos(angle), y: Math.sin(angle) });
    return { at, look, label: letter(number), isSelected: true, isHollow: isLeftOut };
  });
}

function furthest(shape: Shape, towards: Vec): Vec {
  return shape.flat().reduce((best, at) => (dot(at, towards) > dot(best, towards) ? at : best));
}
