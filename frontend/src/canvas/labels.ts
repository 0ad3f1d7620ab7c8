import { farCorner, isInside, overlap, type Rect, type Size, type Vec } from "./geometry";

export interface Label {
  at: Vec;
  size: Size;
}

/** Half the side of the square that is kept clear around each dot. */
const DOT = 7;
export const NEAR_GAP = 11;
const GAPS = [NEAR_GAP, 28];
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
] as const;

function* candidates({ at, size }: Label): Generator<Rect> {
  for (const gap of GAPS) {
    for (const [across, down] of SIDES) {
      const step = across && down ? gap * 0.75 : gap;
      const x = Math.round(at.x + across * step + ((across - 1) * size.width) / 2);
      const y = Math.round(at.y + down * step + ((down - 1) * size.height) / 2);
      yield { x, y, width: size.width, height: size.height };
    }
  }
}

/**
 * Give each label, in order of priority, the first place that hides no dot and no other label.
 * One that finds none gets null, and appears when zooming in makes room.
 */
export function arrange(labels: Label[], dots: Vec[], stage: Size): (Rect | null)[] {
  const taken = dots.map(({ x, y }) => ({ x: x - DOT, y: y - DOT, width: 2 * DOT, height: 2 * DOT }));
  return labels.map((label) => {
    for (const rect of candidates(label)) {
      const isOnStage = isInside(rect, stage) && isInside(farCorner(rect), stage);
      if (!isOnStage || taken.some((other) => overlap(rect, other))) continue;
      taken.push({ x: rect.x - 1, y: rect.y - 1, width: rect.width + 2, height: rect.height + 2 });
      return rect;
    }
    return null;
  });
}
