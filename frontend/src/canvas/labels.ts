import {
  add,
  closestOn,
  distance,
  farCorner,
  isInside,
  keepInside,
  overlap,
  type Rect,
  type Size,
  subtract,
  times,
  unit,
  type Vec,
} from "./geometry";

export interface Label {
  at: Vec;
  size: Size;
}

const NEAR_GAP = 11;
/** How far other dots stay from a label, which might else be read as theirs, and from the line to it. */
const CLEAR = { label: NEAR_GAP + 1, line: 7, column: 2 * NEAR_GAP };
/** The first number points outwards, away from the body. */
const SIDES = {
  near: [
    [1, 0],
    [-1, 0],
    [0, -1],
    [0, 1],
  ],
  // A long upright line would pass for a meridian.
  far: [
    [1, 0],
    [1, -1],
    [1, 1],
    [-1, 0],
    [-1, -1],
    [-1, 1],
  ],
} as const;
/** In order of preference. */
const PLACES = [NEAR_GAP, 28, 48].flatMap((gap) =>
  SIDES[gap === NEAR_GAP ? "near" : "far"].map(([across, down]) => ({ gap, across, down })),
);

export function closestIn(rect: Rect, to: Vec): Vec {
  return add(rect, keepInside(subtract(to, rect), rect));
}

function outwards({ at }: Label, stage: Size): number {
  return at.x < stage.width / 2 ? -1 : 1;
}

function rectAt({ at, size }: Label, side: Vec, gap: number): Rect {
  const edge = add(at, times(unit(side), gap));
  const x = Math.round(edge.x + ((side.x - 1) * size.width) / 2);
  const y = Math.round(edge.y + ((side.y - 1) * size.height) / 2);
  return { x, y, ...size };
}

/** Dots that touch the label's own cannot be told from it at this zoom, so only the plate must spare them. */
function isPlain(rect: Rect, own: Vec, dots: Vec[]): boolean {
  const edge = closestIn(rect, own);
  return dots.every((other) => {
    const gap = distance(other, closestIn(rect, other));
    if (distance(other, own) < CLEAR.line) return gap >= CLEAR.line;
    const isInColumn = Math.abs(edge.x - own.x) < 1 && Math.abs(other.x - own.x) < CLEAR.line;
    const toLine = distance(other, closestOn(own, edge, other));
    return gap >= (isInColumn ? CLEAR.column : CLEAR.label) && toLine >= CLEAR.line;
  });
}

/** The room that the line to a far label needs. */
function alongLine(from: Vec, to: Vec): Rect[] {
  const steps = Math.floor(distance(from, to) / 8);
  return Array.from({ length: steps - 1 }, (_, step) => {
    const { x, y } = add(from, times(subtract(to, from), (step + 1) / steps));
    return { x: x - 2, y: y - 2, width: 4, height: 4 };
  });
}

/**
 * Give each label a place that hides nothing and can only be read as its own dot's. All try the best
 * place before any takes the next best. One that finds none gets null, and appears when zooming in makes room.
 */
export function arrange(labels: Label[], dots: Vec[], stage: Size, obstacles: Rect[]): (Rect | null)[] {
  const taken = [...obstacles];
  const isFree = (rect: Rect) =>
    isInside(rect, stage) && isInside(farCorner(rect), stage) && !taken.some((other) => overlap(rect, other));
  const rects = labels.map((): Rect | null => null);
  for (const { gap, across, down } of PLACES) {
    labels.forEach((label, index) => {
      if (rects[index]) return;
      const rect = rectAt(label, { x: across * outwards(label, stage), y: down }, gap);
      if (!isFree(rect) || !isPlain(rect, label.at, dots)) return;
      const line = alongLine(label.at, closestIn(rect, label.at));
      if (!line.every(isFree)) return;
      taken.push(rect, ...line);
      rects[index] = rect;
    });
  }
  return rects;
}

/** A place for a label that must be seen, whatever it hides. */
export function forcedPlace(label: Label, stage: Size): Rect {
  const { width, height } = label.size;
  const rect = rectAt(label, { x: outwards(label, stage), y: -1 }, 28);
  return { ...rect, ...keepInside(rect, { width: stage.width - width, height: stage.height - height }) };
}
