import { drawTag, measureTag, SHADOW, strokeLine, strokeOutlined, strokeRing } from "../canvas/draw";
import { add, distance, farCorner, isInside, overlap, type Rect, type Vec } from "../canvas/geometry";
import type { Scene } from "../canvas/surface";
import { type Outline, type Sketch, selector } from "./outline";
import { roomIn, type Shape } from "./shapes";

export interface Style {
  colour: string;
  width: number;
  /** The opacity of the inside. */
  fill?: number;
  dash?: number[];
}

export interface Label {
  shape: Shape;
  text: string;
  isSelected?: boolean;
}

const HANDLE = 3.5;
/** Handles closer than this on screen would hide the line, so some wait for a closer zoom. */
const CROWDED = 10;
const TAG_GAP = 8;
const rooms = new WeakMap<Shape, ReturnType<typeof roomIn>>();

function trace({ context, view }: Scene, paths: Vec[][], isClosed: boolean): void {
  context.beginPath();
  for (const path of paths) {
    path.forEach((at, index) => {
      const { x, y } = view.toScreen(at);
      if (index) context.lineTo(x, y);
      else context.moveTo(x, y);
    });
    if (isClosed) context.closePath();
  }
}

export function fillShape(scene: Scene, shape: Shape, colour: string, opacity: number): void {
  const { context } = scene;
  trace(scene, shape, true);
  if (!opacity || scene.inLoupe) return;
  context.save();
  Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
  context.fill("evenodd");
  context.restore();
}

/** The loupe shows the line alone, so that nothing tints the skin there. */
export function drawShape(scene: Scene, shape: Shape, { colour, width, fill = 0, dash = [] }: Style): void {
  const { context } = scene;
  fillShape(scene, shape, colour, fill);
  context.lineJoin = "bevel";
  context.setLineDash(dash);
  strokeOutlined(context, scene.inLoupe ? 1 : width, colour);
  context.setLineDash([]);
}

/** The open line, with a dashed stretch to where the pointer aims. */
export function drawSketch(scene: Scene, { mode, path }: Sketch, aim: Vec | null, colour: string): void {
  const { context, view, inLoupe } = scene;
  const [first, last] = [path[0], path.at(-1)];
  if (!first || !last) return;
  if (mode !== "mend") fillShape(scene, [aim ? [...path, aim] : path], colour, 0.1);
  context.lineJoin = "bevel";
  trace(scene, [path], false);
  strokeOutlined(context, inLoupe ? 1 : 2, colour);
  if (aim) {
    trace(scene, [[last, aim]], false);
    context.setLineDash([5, 5]);
    strokeOutlined(context, 1, colour);
    context.setLineDash([]);
  }
  if (inLoupe) return;
  drawHandles(scene, path, colour);
  drawHandles(scene, [last], "#fff");
  if (mode !== "mend") strokeRing(context, view.toScreen(first), path.length >= 3 ? 8 : 6);
}

export function drawCorners(scene: Scene, outline: Outline, colour: string): void {
  const { shape, focus } = outline;
  const isChosen = selector(outline);
  shape.forEach((ring, index) => {
    const isPart = focus && focus.corner === undefined && isChosen(index, 0);
    drawHandles(scene, ring, isPart ? "#fff" : colour);
  });
  const corner = focus && shape[focus.ring]?.[focus.corner ?? -1];
  if (!corner) return;
  drawHandles(scene, [corner], "#fff");
  drawHint(scene, corner, "ring");
}

/** Squares, which no point is drawn as. */
function drawHandles({ context, view, size }: Scene, corners: Vec[], colour: string): void {
  let before: Vec | null = null;
  context.beginPath();
  for (const corner of corners) {
    const at = view.toScreen(corner);
    if (!isInside(at, size) || (before && distance(at, before) < CROWDED)) continue;
    context.rect(at.x - HANDLE, at.y - HANDLE, 2 * HANDLE, 2 * HANDLE);
    before = at;
  }
  Object.assign(context, { fillStyle: colour, strokeStyle: SHADOW, lineWidth: 1.25 });
  context.fill();
  context.stroke();
}

/** A ring on a corner that a press would take, or with a plus where it would add one. */
export function drawHint({ context, view, inLoupe }: Scene, place: Vec, kind: "ring" | "plus"): void {
  if (inLoupe) return;
  const at = view.toScreen(place);
  strokeRing(context, at, 10);
  if (kind !== "plus") return;
  strokeLine(context, add(at, { x: -4, y: 0 }), add(at, { x: 4, y: 0 }), 1.5);
  strokeLine(context, add(at, { x: 0, y: -4 }), add(at, { x: 0, y: 4 }), 1.5);
}

/**
 * A label stands inside its region where it fits, and else above or below it, clear of the other regions.
 * One that finds no room appears on zooming in, or when its region is chosen. Returns the plates.
 */
export function drawNames(scene: Scene, labels: Label[], obstacles: Rect[] = []): Rect[] {
  const plates: Rect[] = [];
  const drawn = labels.filter(({ shape }) => shape.length);
  const areas = drawn.map(({ shape }) => scene.view.rectToScreen(roomOf(shape).bounds));
  const isFree = (rect: Rect) =>
    [rect, farCorner(rect)].every((at) => isInside(at, scene.size)) &&
    ![...plates, ...obstacles].some((other) => overlap(rect, other));
  for (const label of drawn.sort((a, b) => Number(b.isSelected ?? false) - Number(a.isSelected ?? false))) {
    const { inside, outside } = placesFor(scene, label);
    const apart = outside.filter((rect) => !areas.some((area) => overlap(rect, area)));
    const plate = [...inside, ...apart].find(isFree) ?? (label.isSelected && (inside[0] ?? outside[0]));
    if (!plate) continue;
    plates.push(plate);
    drawTag(scene.context, label.text, plate, label.isSelected);
  }
  return plates;
}

function roomOf(shape: Shape): ReturnType<typeof roomIn> {
  const room = rooms.get(shape) ?? roomIn(shape);
  rooms.set(shape, room);
  return room;
}

function placesFor({ context, view }: Scene, { shape, text }: Label): Record<"inside" | "outside", Rect[]> {
  const [room, size] = [roomOf(shape), measureTag(context, text)];
  const [middle, bounds] = [view.toScreen(room.at), view.rectToScreen(room.bounds)];
  const across = view.quarterTurns % 2 ? bounds.width : room.width * view.scale;
  const plateAt = (y: number) => ({ x: middle.x - size.width / 2, y, ...size });
  const fits = ({ y }: Rect) =>
    across >= size.width && y >= bounds.y && y + size.height <= farCorner(bounds).y;
  return {
    inside: [-0.5, -1.75, 0.75].map((lines) => plateAt(middle.y + lines * size.height)).filter(fits),
    outside: [bounds.y - size.height - TAG_GAP, farCorner(bounds).y + TAG_GAP].map(plateAt),
  };
}
