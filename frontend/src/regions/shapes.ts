/** Polygons in pixels of the image. A shape is never altered: each edit makes a new one. */

import { between, closestOn, distance, type Rect, type Vec } from "../canvas/geometry";
import { cornersOf, type Rings } from "../editor/api";

export type Ring = Vec[];
/** Filled even-odd, so a ring inside another is a hole. */
export type Shape = Ring[];

/** A place on the edge that starts at `corner`. */
export interface EdgePlace {
  ring: number;
  corner: number;
  at: Vec;
  gap: number;
}

export const NOTHING: Shape = [];
const shapes = new WeakMap<Rings, Shape>();

/** The same rings always give the same object, so that a change shows by identity. */
export function toShape(rings: Rings | undefined): Shape {
  if (!rings?.length) return NOTHING;
  const shape = shapes.get(rings) ?? rings.map(cornersOf);
  shapes.set(rings, shape);
  return shape;
}

export function toRings(shape: Shape): Rings {
  return shape.map((ring) =>
    ring.flatMap(({ x, y }) => [x, y].map((value) => Math.round(value * 100) / 100)),
  );
}

function edges(ring: Ring): [Vec, Vec][] {
  return ring.map((from, index) => [from, ring[(index + 1) % ring.length] as Vec]);
}

export function lengthOf(path: Vec[]): number {
  return path.reduce((total, at, index) => total + distance(at, path[index - 1] ?? at), 0);
}

export function areaOf(ring: Ring): number {
  return Math.abs(edges(ring).reduce((total, [a, b]) => total + a.x * b.y - b.x * a.y, 0)) / 2;
}

export function boundsOf(places: Vec[]): Rect {
  const corner = (pick: typeof Math.min) =>
    places.reduce((a, b) => ({ x: pick(a.x, b.x), y: pick(a.y, b.y) }));
  return between(corner(Math.min), corner(Math.max));
}

/** Where a level line crosses the outline, from left to right. */
export function crossings(shape: Shape, y: number): number[] {
  const found: number[] = [];
  for (const ring of shape) {
    let a = ring.at(-1) as Vec;
    for (const b of ring) {
      if (a.y > y !== b.y > y) found.push(a.x + ((y - a.y) * (b.x - a.x)) / (b.y - a.y));
      a = b;
    }
  }
  return found.sort((a, b) => a - b);
}

export function covers(shape: Shape, at: Vec): boolean {
  return crossings(shape, at.y).filter((x) => x < at.x).length % 2 === 1;
}

/** The smallest ring round a place; -1 if there is none. */
export function ringAround(shape: Shape, at: Vec): number {
  const areas = shape.map((ring) => (covers([ring], at) ? areaOf(ring) : Infinity));
  const least = Math.min(...areas);
  return least < Infinity ? areas.indexOf(least) : -1;
}

/** The middle of a wide stretch of the inside, which a crescent's centre is not in. */
export function roomIn(shape: Shape): { at: Vec; width: number; bounds: Rect } {
  const bounds = boundsOf(shape.flat());
  let best = { at: bounds as Vec, width: 0 };
  for (const share of [0.5, 0.35, 0.65, 0.2, 0.8]) {
    const y = bounds.y + share * bounds.height;
    crossings(shape, y).forEach((right, index, all) => {
      const width = right - (all[index - 1] ?? right);
      if (index % 2 && width > 1.3 * best.width) best = { at: { x: right - width / 2, y }, width };
    });
  }
  return { ...best, bounds };
}

export function closestEdge(shape: Shape, to: Vec): EdgePlace {
  let best = { ring: -1, corner: -1, at: to, gap: Infinity };
  shape.forEach((corners, ring) => {
    edges(corners).forEach(([a, b], corner) => {
      const at = closestOn(a, b, to);
      if (distance(at, to) < best.gap) best = { ring, corner, at, gap: distance(at, to) };
    });
  });
  return best;
}

export function closestCorner(shape: Shape, to: Vec): EdgePlace {
  let best = { ring: -1, corner: -1, at: to, gap: Infinity };
  shape.forEach((corners, ring) => {
    corners.forEach((at, corner) => {
      if (distance(at, to) < best.gap) best = { ring, corner, at, gap: distance(at, to) };
    });
  });
  return best;
}

/** Douglas and Peucker's method: no place of the path lies further than `tolerance` from the result. */
export function simplify(path: Vec[], tolerance: number): Vec[] {
  const kept = new Set([0, path.length - 1]);
  const stretches: [number, number][] = [[0, path.length - 1]];
  for (const [first, last] of stretches) {
    let [worst, widest] = [0, tolerance];
    for (let index = first + 1; index < last; index++) {
      const at = path[index] as Vec;
      const gap = distance(at, closestOn(path[first] as Vec, path[last] as Vec, at));
      if (gap > widest) [worst, widest] = [index, gap];
    }
    if (!worst) continue;
    kept.add(worst);
    stretches.push([first, worst], [worst, last]);
  }
  return path.filter((_, index) => kept.has(index));
}

/** The ring with `path` in place of the shorter stretch between the places nearest to its two ends. */
export function splice(ring: Ring, path: Vec[]): Ring {
  const start = closestEdge([ring], path[0] as Vec);
  const end = closestEdge([ring], path.at(-1) as Vec);
  const ways = [wayRound(ring, end, start), wayRound(ring, start, end).reverse()] as const;
  const [onwards, backwards] = ways.map((way) => lengthOf([end.at, ...way, start.at])) as [number, number];
  return [...path, ...ways[onwards >= backwards ? 0 : 1]];
}

/** The corners that are passed on the way from one place on a ring to another, in the ring's own order. */
function wayRound(ring: Ring, from: EdgePlace, to: EdgePlace): Vec[] {
  const corner = ring[from.corner] as Vec;
  const isBehind = from.corner === to.corner && distance(corner, to.at) < distance(corner, from.at);
  const count = isBehind ? ring.length : (to.corner - from.corner + ring.length) % ring.length;
  return [...ring, ...ring].slice(from.corner + 1, from.corner + 1 + count);
}
