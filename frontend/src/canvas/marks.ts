import { drawTag, measureTag, SHADOW, strokeLine, strokeOutlined, strokeRing } from "./draw";
import { distance, isInside, overlap, type Rect, type Vec } from "./geometry";
import { arrange, closestIn, forcedPlace } from "./labels";
import type { Look } from "./palette";
import type { Scene } from "./surface";

export interface Dot {
  /** In pixels of the image. */
  at: Vec;
  look: Look;
  label?: string;
  isHollow?: boolean;
  /** A dot that no person has touched yet has no white rim. */
  isTentative?: boolean;
  isDoubtful?: boolean;
  isSelected?: boolean;
}

const RADIUS = 4.5;
const FADE_WITHIN = 24;

/** Dots keep their size on screen at any zoom. */
export function drawDots(scene: Scene, dots: Dot[]): void {
  for (const dot of dots) drawDot(scene.context, scene.view.toScreen(dot.at), dot);
}

function drawDot(context: CanvasRenderingContext2D, at: Vec, dot: Dot): void {
  const fill = (radius: number, colour: string) => {
    trace(context, at, radius, dot.look);
    context.fillStyle = colour;
    context.fill();
  };
  if (dot.isHollow) {
    trace(context, at, RADIUS + 0.5, dot.look);
    strokeOutlined(context, 2, dot.look.colour);
  } else {
    if (!dot.isTentative) fill(RADIUS + 1.75, "#fff");
    fill(RADIUS + 0.5, SHADOW);
    fill(RADIUS - 0.5, dot.look.colour);
  }
  if (dot.isSelected) strokeRing(context, at, RADIUS + 5);
  if (dot.isDoubtful) drawDoubt(context, at);
}

/** Dashed, so that it does not depend on its colour. */
function drawDoubt(context: CanvasRenderingContext2D, at: Vec): void {
  context.beginPath();
  context.arc(at.x, at.y, RADIUS + 9, 0, 2 * Math.PI);
  context.setLineDash([6, 4.6]);
  strokeOutlined(context, 2, "#ffd54a");
  context.setLineDash([]);
}

function trace(context: CanvasRenderingContext2D, { x, y }: Vec, radius: number, look: Look): void {
  context.beginPath();
  if (!look.isDiamond) {
    context.arc(x, y, radius, 0, 2 * Math.PI);
    return;
  }
  const reach = radius * 1.3;
  context.moveTo(x - reach, y);
  context.lineTo(x, y - reach);
  context.lineTo(x + reach, y);
  context.lineTo(x, y + reach);
  context.closePath();
}

export function drawLinks({ context, view }: Scene, links: [Vec, Vec][]): void {
  context.beginPath();
  for (const [from, to] of links) {
    const [start, end] = [view.toScreen(from), view.toScreen(to)];
    context.moveTo(start.x, start.y);
    context.lineTo(end.x, end.y);
  }
  Object.assign(context, { lineWidth: 1, strokeStyle: "#ffffff90" });
  context.stroke();
}

/** Labels close to `aim`, a place in the image, fade so as not to hide the skin there. */
export function drawLabels(scene: Scene, dots: Dot[], aim: Vec | null = null, obstacles: Rect[] = []): void {
  const { context, view, size } = scene;
  const shown = dots
    .map((dot) => ({ ...dot, at: view.toScreen(dot.at) }))
    .filter((dot) => isInside(dot.at, size));
  const labels = shown.flatMap((dot) =>
    dot.label ? [{ ...dot, text: dot.label, size: measureTag(context, dot.label) }] : [],
  );
  const places = shown.map((dot) => dot.at);
  const rects = arrange(labels, places, size, obstacles);
  // A selected label always shows. It moves no other, or they would jump about as the pointer passes.
  const forced = labels.map((label, index) =>
    label.isSelected && !rects[index] ? forcedPlace(label, size) : null,
  );
  const pointer = aim && view.toScreen(aim);
  labels.forEach(({ at, text, isSelected }, index) => {
    const rect = rects[index] ?? forced[index];
    if (!rect || (!isSelected && forced.some((other) => other && overlap(rect, other)))) return;
    const isInTheWay = pointer && !isSelected && distance(pointer, closestIn(rect, pointer)) < FADE_WITHIN;
    context.globalAlpha = isInTheWay ? 0.15 : 1;
    strokeLine(context, at, closestIn(rect, at), 1.25);
    drawTag(context, text, rect, isSelected);
  });
  context.globalAlpha = 1;
}
