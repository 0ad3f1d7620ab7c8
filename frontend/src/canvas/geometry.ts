export interface Vec {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rect = Vec & Size;

/** A box as the API writes it. */
export type Box = [x: number, y: number, width: number, height: number];

export const add = (a: Vec, b: Vec): Vec => ({ x: a.x + b.x, y: a.y + b.y });
export const subtract = (a: Vec, b: Vec): Vec => ({ x: a.x - b.x, y: a.y - b.y });
export const times = (a: Vec, factor: number): Vec => ({ x: a.x * factor, y: a.y * factor });
export const dot = (a: Vec, b: Vec): number => a.x * b.x + a.y * b.y;
export const length = (a: Vec): number => Math.hypot(a.x, a.y);
export const distance = (a: Vec, b: Vec): number => length(subtract(a, b));
export const unit = (a: Vec): Vec => times(a, 1 / (length(a) || 1));
export const mean = (all: Vec[]): Vec => times(all.reduce(add), 1 / all.length);
export const middle = (size: Size): Vec => ({ x: size.width / 2, y: size.height / 2 });
export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

/** A quarter turn, clockwise on screen. */
export const normal = (a: Vec): Vec => ({ x: -a.y, y: a.x });

export const keepInside = (at: Vec, size: Size): Vec => ({
  x: clamp(at.x, 0, size.width),
  y: clamp(at.y, 0, size.height),
});

export const isInside = (at: Vec, size: Size): boolean => distance(at, keepInside(at, size)) === 0;

export const toRect = ([x, y, width, height]: Box): Rect => ({ x, y, width, height });

export const farCorner = (rect: Rect): Vec => ({ x: rect.x + rect.width, y: rect.y + rect.height });

export function between(a: Vec, b: Vec): Rect {
  const [width, height] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width, height };
}

export const overlap = (a: Rect, b: Rect): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** The index of the place closest to `at`, if any is within reach. */
export function nearest(places: readonly (Vec | null)[], at: Vec, reach: number): number | null {
  const gaps = places.map((place) => (place ? distance(place, at) : Infinity));
  const least = Math.min(...gaps);
  return least <= reach ? gaps.indexOf(least) : null;
}

/** On the line between `from` and `to`. */
export function closestOn(from: Vec, to: Vec, at: Vec): Vec {
  const line = subtract(to, from);
  return add(from, times(line, clamp(dot(subtract(at, from), line) / (dot(line, line) || 1), 0, 1)));
}
