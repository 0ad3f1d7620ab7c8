import type { Box, Vec } from "../canvas/geometry";
import type { PhotoSource } from "../canvas/photo";
import type { Scale } from "../canvas/scale";
import { request } from "../lib/http";

export const ABSENT = 0;
export const OCCLUDED = 1;
export const VISIBLE = 2;
export type Visibility = typeof ABSENT | typeof OCCLUDED | typeof VISIBLE;

/** Each is x, y, x, y and so on. They are filled even-odd, and none means absent. */
export type Rings = number[][];

export interface Mark {
  name: string;
  x: number | null;
  y: number | null;
  visibility: Visibility;
  /** Set for a region, which has no x and y. See `wire.ts`. */
  rings?: Rings;
}

export interface CarriedMark extends Mark {
  doubtful: boolean;
}

export interface Draft {
  points: Mark[];
  comment: string;
  seconds: number;
  /** When each point was last changed, by name. */
  edited?: Record<string, number>;
}

/** The body of a draft or a submit. */
export interface Work extends Draft {
  revision: number;
  scheme: number;
  box: Box | [];
}

export interface Task extends PhotoSource {
  id: string;
  scheme: number;
  box: Box | null;
  side: "" | "left" | "right";
  mm_per_px: Scale | null;
  proposal: Mark[] | null;
  /** The proposed points that the locator is unsure of. */
  doubtful: string[];
  /** The landmarks to place first, if other points follow from them. */
  anchors: string[];
  /** Set if the image has a subject, from whose last image the rater's own points may be carried over. */
  carry?: { offered: boolean; points: CarriedMark[] };
  draft: Draft | null;
  points: Mark[] | null;
  comment: string;
  revision: number;
  /** Set while a reviewer waits for the rater to look again. */
  request: { points: string[]; note: string } | null;
  /** Set for practice. */
  feedback_url: string | null;
}

export interface Point {
  name: string;
  label: string;
  meridian: string;
  side: "L" | "R" | "";
  hint: string;
  hint_reviewed: boolean;
  reference: [number, number] | null;
  landmark: boolean;
  /** Set for a region: its number among the regions. */
  region?: number;
}

export type Pair = [string, string];

export interface Scheme {
  version: number;
  /** The points, and then the regions. */
  points: Point[];
  regions: Pick<Point, "name" | "side" | "hint">[];
  pairs: Pair[];
  lines: Pair[];
  picture: string | null;
}

export interface Span {
  label: string;
  region: string;
  cun: number;
}

export interface Config {
  user: number;
  project: string;
  manager: boolean;
  spans: Span[];
}

/** A connection that hangs counts as lost after this long. */
export const TIMEOUT_MS = 30_000;

export function call<T>(method: string, path: string, body?: object, keepalive = false): Promise<T> {
  return request<T>(method, `/api/${path}`, body, { keepalive, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

export function placeOf(mark: Mark | null | undefined): Vec | null {
  if (!mark || mark.visibility === ABSENT || mark.x === null || mark.y === null) return null;
  return { x: mark.x, y: mark.y };
}

export function cornersOf(ring: number[]): Vec[] {
  return ring.flatMap((x, at) => (at % 2 ? [] : { x, y: ring[at + 1] ?? 0 }));
}

/** Whether a mark is still just as the locator proposed it, or as it was carried over. */
export function isProposed(task: Task, mark: Mark): boolean {
  return isAmong(task.proposal, mark) || isAmong(task.carry?.points, mark);
}

export function isAmong(marks: Mark[] | null | undefined, mark: Mark): boolean {
  const proposed = marks?.find(({ name }) => name === mark.name);
  return (
    proposed?.visibility === mark.visibility &&
    proposed.x === mark.x &&
    proposed.y === mark.y &&
    isSameOutline(proposed, mark)
  );
}

function isSameOutline(a: Mark, b: Mark): boolean {
  return a.rings === b.rings || JSON.stringify(a.rings) === JSON.stringify(b.rings);
}
