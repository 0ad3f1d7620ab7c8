import { spotlight, strokeLine, strokeOutlined, strokeRing } from "../canvas/draw";
import { add, between, isInside, keepInside, middle, type Rect, toRect, type Vec } from "../canvas/geometry";
import type { Pointer, Stroke, Tool } from "../canvas/gestures";
import { type Dot, drawDots, drawLabels } from "../canvas/marks";
import { type Look, lookOf, raterLook } from "../canvas/palette";
import type { Scene } from "../canvas/surface";
import { OCCLUDED, placeOf } from "../editor/api";
import { shortName } from "../editor/words";
import type { Judging } from "../regions/judging";
import type { Comparison, Opinion } from "./comparison";
import { letter } from "./words";

/** The view spans at least this share of the target, since marks are judged by what lies around them. */
const LEAST_SHARE = 0.22;
const ROOM = 1.4;
const RING = 13;
const CROSS = 5;
const SPECK = 2.5;
const ROUND = 4;

/** The part of the image that shows the current point's marks. */
export function surroundings({ extent: places, data }: Comparison): Rect | null {
  const whole = data.box && toRect(data.box);
  if (!places.length) return whole;
  const corner = (pick: typeof Math.min) => ({
    x: pick(...places.map(({ x }) => x)),
    y: pick(...places.map(({ y }) => y)),
  });
  const bounds = between(corner(Math.min), corner(Math.max));
  const least = LEAST_SHARE * Math.min((whole ?? data).width, (whole ?? data).height);
  const [width, height] = [Math.max(bounds.width * ROOM, least), Math.max(bounds.height * ROOM, least)];
  const centre = add(bounds, middle(bounds));
  return { x: centre.x - width / 2, y: centre.y - height / 2, width, height };
}

/** Draws everyone's marks, and turns a press into a proposal for the current point. */
export class Overlay implements Tool {
  showsOthers = true;
  /** Set once a scheme has regions. */
  regions: Judging | null = null;
  /** Where a press that is under way would place the point. */
  private aim: Vec | null = null;

  /** `editable` gives the comparison only while it may be changed. */
  constructor(private readonly editable: () => Comparison | null) {}

  hover(pointer: Pointer | null): string {
    const { regions } = this;
    return regions?.board ? regions.hover(regions.board, pointer) : "crosshair";
  }

  press(start: Pointer): Stroke | null {
    if (this.regions?.board) return this.regions.press(this.regions.board, start);
    const comparison = this.editable();
    if (!comparison || !isInside(start.at, comparison.data)) return null;
    const cancel = () => {
      this.aim = null;
    };
    return {
      move: ({ at }) => {
        this.aim = keepInside(at, comparison.data);
        return this.aim;
      },
      finish: ({ at, shiftKey, isRepeat }) => {
        cancel();
        if (!isRepeat) this.editable()?.place(at, shiftKey || undefined);
      },
      cancel,
    };
  }

  paint(scene: Scene, comparison: Comparison): void {
    const { data, opinions } = comparison;
    const result = this.aim ?? comparison.result;
    const marks = opinions.flatMap(({ at, number, mark, isLeftOut }) => {
      const isHollow = scene.inLoupe || mark?.visibility === OCCLUDED;
      return at ? { at, look: raterLook(number), label: letter(number), isHollow, isLeftOut } : [];
    });
    if (data.box && !scene.inLoupe) spotlight(scene, toRect(data.box));
    this.regions?.paint(scene, comparison, this.showsOthers);
    for (const opinion of opinions) drawRounds(scene, opinion);
    if (!scene.inLoupe) {
      if (result) for (const mark of marks) drawSpoke(scene, mark.at, result, mark.isLeftOut);
      const others = this.showsOthers ? drawOthers(scene, comparison) : [];
      if (result) drawRing(scene, result, Boolean(this.aim ?? comparison.proposal));
      drawLabels(scene, [...marks.map((mark) => ({ ...mark, isSelected: true })), ...others]);
    }
    for (const mark of marks) {
      if (mark.isLeftOut) drawCross(scene, mark.at, mark.look);
      else drawDots(scene, [mark]);
    }
  }
}

/** The other points' marks as specks, which show a swap of two names at a glance. Returns their labels. */
function drawOthers({ context, view }: Scene, comparison: Comparison): Dot[] {
  const { data, point } = comparison;
  data.raters.forEach((rater, number) => {
    context.beginPath();
    for (const mark of rater.points) {
      const at = mark.name !== point.name && placeOf(mark);
      if (!at) continue;
      const { x, y } = view.toScreen(at);
      context.moveTo(x + SPECK, y);
      context.arc(x, y, SPECK, 0, 2 * Math.PI);
    }
    strokeOutlined(context, 0.01);
    context.fillStyle = raterLook(number).colour;
    context.fill();
  });
  return data.points.flatMap((mark) => {
    const [other, at] = [comparison.named(mark.name), placeOf(mark)];
    return other && at && other !== point ? { at, look: lookOf(""), label: shortName(other) } : [];
  });
}

/** Small rings in the rater's colour, joined to their mean. */
function drawRounds({ context, view }: Scene, { at, rounds, number }: Opinion): void {
  if (!at || !rounds.length) return;
  const centre = view.toScreen(at);
  context.beginPath();
  for (const round of rounds) {
    const { x, y } = view.toScreen(round);
    const towards = Math.atan2(centre.y - y, centre.x - x);
    context.moveTo(centre.x, centre.y);
    context.arc(x, y, ROUND, towards, towards + 2 * Math.PI);
  }
  strokeOutlined(context, 1.5, raterLook(number).colour);
}

function drawSpoke({ context, view }: Scene, from: Vec, to: Vec, isDashed: boolean): void {
  context.save();
  context.globalAlpha = 0.6;
  context.setLineDash(isDashed ? [4, 6] : []);
  strokeLine(context, view.toScreen(from), view.toScreen(to), 0.75);
  context.restore();
}

/** A proposal's ring is dashed until it is confirmed. */
function drawRing({ context, view }: Scene, at: Vec, isDashed: boolean): void {
  const centre = view.toScreen(at);
  strokeRing(context, centre, 0.75);
  context.setLineDash(isDashed ? [6, 4.2] : []);
  strokeRing(context, centre, RING, 2);
  context.setLineDash([]);
}

function drawCross({ context, view }: Scene, at: Vec, { colour }: Look): void {
  const { x, y } = view.toScreen(at);
  context.save();
  context.beginPath();
  for (const side of [-CROSS, CROSS]) {
    context.moveTo(x - CROSS, y - side);
    context.lineTo(x + CROSS, y + side);
  }
  context.lineCap = "round";
  strokeOutlined(context, 5.5);
  Object.assign(context, { lineWidth: 3, strokeStyle: colour });
  context.stroke();
  context.restore();
}
