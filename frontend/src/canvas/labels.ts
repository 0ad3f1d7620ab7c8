import { add, farCorner, isInside, overlap, type Rect, type Size, times, unit, type Vec } from "./geometry";

export interface Label {
  at: Vec;
  size: Size;
}

/** The sides of the squares that are kept clear around a dot, and around the line to a far label. */
const CLEAR = { dot: 14, line: 10 };
export const NEAR_GAP = 11;
const FAR_GAP = 30;
/** In order of preference. The first number points outwards, away from the body. */
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
] as const;

function square({ x, y }: Vec, side: number): Rect {
  return { x: x - side / 2, y: y - side / 2, width: side, height: side };
}

/** Each candidate is the label's rectangle, followed by any room that its line needs. */
function* candidates({ at, size }: Label, outwards: number): Generator<[Rect, ...Rect[]]> {
  for (const gap of [NEAR_GAP, FAR_GAP]) {
    for (const [across, down] of SIDES) {
      const side = { x: across * outwards, y: down };
      const edge = add(at, times(unit(side), gap));
      const x = Math.round(edge.x + ((side.x - 1) * size.width) / 2);
      const y = Math.round(edge.y + ((side.y - 1) * size.height) / 2);
      const rect = { x, y, width: size.width, height: size.height };
      yield gap === NEAR_GAP ? [rect] : [rect, square(add(at, times(unit(side), gap * 0.65)), CLEAR.line)];
    }
  }
}

/**
 * Give each label in turn the first place that hides no dot and no other label.
 * One that finds none gets null, and appears when zooming in makes room.
 */
export function arrange(labels: Label[], dots: Vec[], stage: Size): (Rect | null)[] {
  const taken = dots.map((dot) => square(dot, CLEAR.dot));
  const isFree = (rect: Rect) =>
    isInside(rect, stage) && isInside(farCorner(rect), stage) && !taken.some((other) => overlap(rect, other));
  return labels.map((label) => {
    for (const rects of candidates(label, label.at.x < stage.width / 2 ? -1 : 1)) {
      if (!rects.every(isFree)) continue;
      taken.push(...rects);
      return rects[0];
    }
    return null;
  });
}
