import type { Sketches } from "../regions/sheet";
import type { Mark, Pair, Scheme } from "./api";

/** In the scheme's order; null while a point is undecided. */
export type Marks = readonly (Mark | null)[];

/** What undo returns to. */
export interface State {
  marks: Marks;
  current: number;
  /** Whether the next click places the current point. */
  isArmed: boolean;
  /** The point that was last placed or moved. */
  touched: number | null;
  /** The outlines of regions that are begun and not yet closed. */
  sketches?: Sketches;
}

export function inOrder(scheme: Scheme, marks: Mark[]): Marks {
  return scheme.points.map((point) => marks.find(({ name }) => name === point.name) ?? null);
}

/** Each mark of these pairs under its partner's name. */
export function swapped(scheme: Scheme, marks: Marks, pairs: Pair[]): Marks {
  const partners = new Map([...pairs, ...pairs.map(([left, right]): Pair => [right, left])]);
  const renamed = marks.flatMap((mark) =>
    mark ? { ...mark, name: partners.get(mark.name) ?? mark.name } : [],
  );
  return inOrder(scheme, renamed);
}

/** Wait for the next point, or with none (-1) stay at the current one. */
export function turnTo(next: number, current: number): Pick<State, "current" | "isArmed"> {
  return { current: next >= 0 ? next : current, isArmed: next >= 0 };
}

/** A landmark that others wait for, or else the next undecided point; -1 if there is none. */
export function nextOpen(marks: Marks, anchors: number[], from = 0): number {
  const later = marks.indexOf(null, from);
  return anchors.find((index) => !marks[index]) ?? (later >= 0 ? later : marks.indexOf(null));
}

/** With marks that came from elsewhere. If they hold the point that was waiting, the next one waits. */
export function overtaken(state: State, marks: Marks, anchors: number[]): State {
  const isOvertaken = state.isArmed && !state.marks[state.current] && marks[state.current];
  return { ...state, marks, ...(isOvertaken && turnTo(nextOpen(marks, anchors), state.current)) };
}
