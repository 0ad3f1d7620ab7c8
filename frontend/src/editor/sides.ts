import { add, dot, length, mean, subtract, times, unit, type Vec } from "../canvas/geometry";
import { cornersOf, type Pair, placeOf, type Rings, VISIBLE } from "./api";
import type { Sheet } from "./sheet";

/** A cosine or a correlation nearer to zero than this proves nothing. */
const CLEAR = 0.5;
/** Points flatter than about 1 to 20 lie on a line, which has no handedness. */
const FLAT = 0.0025;

/**
 * The left/right pairs that look the wrong way round.
 *
 * Pairs that point against the others are found first. With those put right, the points are compared
 * with the reference picture: a turned photo keeps their handedness, and only swapping sides reverses it.
 * The picture shows the same side of the body as the photo, so this holds for fronts and backs alike.
 */
export function swappedPairs(sheet: Sheet): Pair[] {
  const places = new Map<string, Vec>();
  for (const mark of sheet.marks) {
    const at = mark?.rings ? middleOf(mark.rings) : placeOf(mark);
    if (mark && at) places.set(mark.name, at);
  }
  const pairs = sheet.scheme.pairs.filter((pair) => pair.every((name) => places.has(name)));
  const odd = againstTheRest(pairs, places);
  for (const [left, right] of odd) {
    const [first, second] = [places.get(left), places.get(right)] as [Vec, Vec];
    places.set(left, second).set(right, first);
  }
  const isMirrored = !isTurnedAway(sheet) && handedness(sheet, places) < -CLEAR;
  return isMirrored ? pairs.filter((pair) => !odd.includes(pair)) : odd;
}

/** Of a region's corners, which is near enough to tell its side. */
function middleOf(rings: Rings): Vec | null {
  return rings.length ? mean(rings.flatMap(cornersOf)) : null;
}

function againstTheRest(pairs: Pair[], places: Map<string, Vec>): Pair[] {
  const spans = pairs.map(([left, right]) => subtract(places.get(right) as Vec, places.get(left) as Vec));
  const [widest] = [...spans].sort((a, b) => length(b) - length(a));
  if (!widest) return [];
  // Each pair has one vote, and the widest breaks a tie.
  const axis = unit(spans.map(unit).reduce(add, times(unit(widest), 0.5)));
  return pairs.filter((_, index) => dot(unit(spans[index] as Vec), axis) < -CLEAR);
}

/** With the whole midline out of sight, as a nose is from behind, the picture shows the other side. */
function isTurnedAway({ scheme, marks }: Sheet): boolean {
  const paired = new Set(scheme.pairs.flat());
  const points = scheme.points.filter(({ region }) => region === undefined);
  const midline = points.flatMap(({ name }, index) => (paired.has(name) ? [] : [marks[index]]));
  const isLandmarkSet = points.every((point) => point.landmark);
  return isLandmarkSet && midline.length > 0 && midline.every((mark) => mark?.visibility !== VISIBLE);
}

/** Near 1 where the best affine map from the picture to the photo keeps handedness, near -1 where it mirrors. */
function handedness({ scheme }: Sheet, places: Map<string, Vec>): number {
  const known = scheme.points.flatMap(({ name, reference }) => {
    const at = places.get(name);
    return at && reference ? [{ at, reference: { x: reference[0], y: reference[1] } }] : [];
  });
  if (known.length < 3) return 0;
  const picture = normalised(known.map(({ reference }) => reference));
  const photo = normalised(known.map(({ at }) => at));
  const areas = [determinant(picture, picture), determinant(photo, photo)] as const;
  return Math.min(...areas) > FLAT ? determinant(picture, photo) / Math.sqrt(areas[0] * areas[1]) : 0;
}

/** Centred, with a sum of squares of 1. */
function normalised(places: Vec[]): Vec[] {
  const centre = mean(places);
  const centred = places.map((place) => subtract(place, centre));
  const size = Math.hypot(...centred.map(length)) || 1;
  return centred.map((place) => times(place, 1 / size));
}

/** Of the 2 x 2 cross-covariance of two lists of centred places. */
function determinant(a: Vec[], b: Vec[]): number {
  const sum = (i: keyof Vec, j: keyof Vec) =>
    a.reduce((total, place, index) => total + place[i] * (b[index] as Vec)[j], 0);
  return sum("x", "x") * sum("y", "y") - sum("x", "y") * sum("y", "x");
}
