import { ABSENT, type Draft, type Mark, type Task } from "./api";

/** Stands for the comment among the points' names in `edited`. */
export const COMMENT = "";

/** An edit is later than all that its author had seen, even on a device whose clock is behind. */
export function stamp(edited: Map<string, number>, names: string[]): void {
  const time = Math.max(Date.now(), Math.max(...edited.values()) + 1);
  for (const name of names) edited.set(name, time);
}

/** The times of the edits in one draft that are later than the other's, by name. */
export function newerIn(draft: Draft, other: Draft): Map<string, number> {
  const times = new Map(Object.entries(other.edited ?? {}));
  return new Map(Object.entries(draft.edited ?? {}).filter(([name, time]) => time > (times.get(name) ?? 0)));
}

/** Each point, and the comment, as last edited; `own` wins a tie. The server merges by the same rule. */
export function merge(other: Draft | null, own: Draft | null): Draft | null {
  if (!other || !own) return other ?? own;
  const newer = newerIn(other, own);
  if (!newer.size) return own;
  const points = other.points.filter(({ name }) => newer.has(name));
  return {
    points: [...points, ...own.points.filter(({ name }) => !newer.has(name))],
    comment: (newer.has(COMMENT) ? other : own).comment,
    seconds: Math.max(other.seconds, own.seconds),
    edited: { ...own.edited, ...Object.fromEntries(newer) },
  };
}

/** Reopened by the rater, not sent back by a reviewer. */
export function isCorrection(task: Task): boolean {
  return task.revision > 0 && !task.request;
}

/** Whether a correction differs from what was submitted, and so does not count yet. */
export function isUnsubmitted(task: Task): boolean {
  const { draft, points, comment } = task;
  if (!draft || !isCorrection(task)) return false;
  return draft.comment.trim() !== comment.trim() || summarise(draft.points) !== summarise(points ?? []);
}

function summarise(marks: Mark[]): string {
  const placed = marks.filter(({ visibility }) => visibility !== ABSENT);
  return JSON.stringify(
    placed.map(({ name, x, y, visibility, rings }) => [name, x, y, visibility, rings]).sort(),
  );
}
