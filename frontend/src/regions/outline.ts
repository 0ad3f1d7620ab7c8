/** One region while it is worked on, and the edits that the editor and the review screen share. */

import { add, clamp, distance, farCorner, type Size, type Vec } from "../canvas/geometry";
import { boundsOf, closestEdge, covers, type Ring, type Shape, simplify, splice } from "./shapes";

/** What a line becomes once it is closed: the whole region, one more part or hole, or a new stretch of a ring. */
export type Mode = "redraw" | "add" | "mend";

/** A line that is still open. */
export interface Sketch {
  mode: Mode;
  path: Vec[];
}

/** A part of a region, or one of its corners. */
export interface Focus {
  ring: number;
  corner?: number;
}

export interface Outline {
  shape: Shape;
  /** While there is one, a press draws. Otherwise it edits. */
  sketch: Sketch | null;
  focus: Focus | null;
}

/** Where an outline is kept: a rater's sheet, or a reviewer's proposal. */
export interface Board {
  readonly size: Size;
  readonly outline: Outline;
  /** Other outlines, whose corners attract a new one. */
  readonly neighbours: Shape;
  change(outline: Outline): void;
}

export const FRESH: Sketch = { mode: "redraw", path: [] };
/** A ring that strays less than this from a straight line encloses nothing. In pixels of the image. */
const FLAT = 0.25;

/** Choosing the mode that is on gives the line up. Another mode keeps what is drawn of it. */
export function toggle(outline: Outline, mode: Mode): Outline {
  const { sketch } = outline;
  return { ...outline, focus: null, sketch: sketch?.mode === mode ? null : { path: [], ...sketch, mode } };
}

export function withPath(outline: Outline, path: Vec[]): Outline {
  return { ...outline, sketch: { ...FRESH, ...outline.sketch, path } };
}

export function extend(outline: Outline, places: Vec[]): Outline {
  return withPath(outline, [...(outline.sketch?.path ?? []), ...places]);
}

/** Null while the line is too short to close. */
export function close({ shape, sketch }: Outline): Outline | null {
  const [start, second] = sketch?.path ?? [];
  if (!sketch || !start || !second) return null;
  const mended = sketch.mode === "mend" ? closestEdge(shape, start).ring : -1;
  const path = shape[mended] ? splice(shape[mended], sketch.path) : sketch.path;
  const ring = path.filter((at, index) => distance(at, path.at(index - 1) as Vec) > 0.01);
  if (!encloses(ring)) return null;
  const kept = sketch.mode === "redraw" ? [] : shape.filter((_, index) => index !== mended);
  return { shape: [...kept, ring], sketch: null, focus: null };
}

function encloses(ring: Ring): boolean {
  if (ring.length < 3) return false;
  // In order of place, the corners of a flat ring make one straight line.
  const { width, height } = boundsOf(ring);
  const axis = width > height ? "x" : "y";
  const inOrder = [...ring].sort((a, b) => a[axis] - b[axis]);
  return simplify(inOrder, FLAT).length > 2;
}

export function insert(outline: Outline, { ring, corner }: Required<Focus>, at: Vec): Outline {
  const shape = outline.shape.map((corners, index) =>
    index === ring ? [...corners.slice(0, corner + 1), at, ...corners.slice(corner + 1)] : corners,
  );
  return { ...outline, shape, focus: { ring, corner: corner + 1 } };
}

/** Takes away the open line's last corner, or else the chosen corner or part, or else everything. */
export function erase(outline: Outline): Outline {
  const { shape, sketch, focus } = outline;
  if (sketch?.path.length) return withPath(outline, sketch.path.slice(0, -1));
  const isGone = selector(outline);
  const left = shape.map((ring, index) => ring.filter((_, corner) => !isGone(index, corner)));
  const kept = left.filter((ring, index) => ring.length === shape[index]?.length || encloses(ring));
  // The corner before comes next, so that a second Delete does not take the whole region.
  const corners = focus?.corner === undefined || kept.length < shape.length ? [] : (left[focus.ring] ?? []);
  const corner = ((focus?.corner ?? 0) + corners.length - 1) % corners.length;
  return { shape: kept, sketch: null, focus: focus && corners.length ? { ring: focus.ring, corner } : null };
}

/** Moves what `erase` would take away, as far as the image allows. */
export function shift(outline: Outline, by: Vec, size: Size): Outline {
  const { shape, sketch } = outline;
  const moving = chosenPlaces(outline);
  if (!moving.length) return outline;
  const bounds = boundsOf(moving);
  const far = farCorner(bounds);
  const step = {
    x: clamp(by.x, -bounds.x, size.width - far.x),
    y: clamp(by.y, -bounds.y, size.height - far.y),
  };
  if (sketch?.path.length) return withPath(outline, [...sketch.path.slice(0, -1), add(bounds, step)]);
  const isMoved = selector(outline);
  const moved = shape.map((ring, index) =>
    ring.map((at, corner) => (isMoved(index, corner) ? add(at, step) : at)),
  );
  return { ...outline, shape: moved };
}

export function chosenPlaces(outline: Outline): Vec[] {
  if (outline.sketch?.path.length) return outline.sketch.path.slice(-1);
  const isChosen = selector(outline);
  return outline.shape.flatMap((ring, index) => ring.filter((_, corner) => isChosen(index, corner)));
}

/** Which corners the focus takes in. A part takes its holes along. */
export function selector({ shape, focus }: Outline): (ring: number, corner: number) => boolean {
  if (!focus) return () => true;
  if (focus.corner !== undefined) return (ring, corner) => ring === focus.ring && corner === focus.corner;
  const part = shape.slice(focus.ring, focus.ring + 1);
  const chosen = shape.map((ring, index) => index === focus.ring || ring.every((at) => covers(part, at)));
  return (ring) => chosen[ring] === true;
}
