import { isProposed, type Task } from "./api";
import type { Sheet } from "./sheet";

export const BATCH = 20;

export interface Stop {
  task: Task;
  /** An index into the scheme's points. */
  point: number;
}

/** Corrections and practice are each a matter of one image. */
export function canSweep(task: Task): boolean {
  return !task.revision && !task.feedback_url;
}

/** The route that takes one point across a batch of images, then the next point, and so on. */
export class Sweep {
  /** Null once every point has been round: the images are then checked and submitted one by one. */
  stop: Stop | null;
  batch: Task[];
  private readonly names: string[];
  private trail: { stop: Stop; editsBefore: number }[] = [];
  private editsBefore: number;

  constructor(sheet: Sheet, open: Task[]) {
    const { task, scheme, current } = sheet;
    const others = open.filter(
      (other) => other.id !== task.id && other.scheme === task.scheme && canSweep(other),
    );
    this.batch = [task, ...others];
    this.names = scheme.points.map((point) => point.name);
    this.stop = { task, point: current };
    this.editsBefore = sheet.edits;
  }

  get canGoBack(): boolean {
    return this.trail.length > 0;
  }

  /** The batch in the order in which it comes up next. */
  get upcoming(): Task[] {
    const start = this.stop ? this.batch.indexOf(this.stop.task) : 0;
    return [...this.batch.slice(start), ...this.batch.slice(0, start)];
  }

  arrive(sheet: Sheet): void {
    this.editsBefore = sheet.edits;
    if (this.stop) sheet.choose(this.stop.point);
  }

  /** Go to the next image that lacks this point, or at the end of the batch to the next point. */
  advance(): void {
    const { stop, batch } = this;
    if (!stop) return;
    this.trail.push({ stop, editsBefore: this.editsBefore });
    this.seek(stop.point * batch.length + batch.indexOf(stop.task));
  }

  /** Go to the first stop that is still due, from this far along the route. */
  seek(here: number): void {
    const { batch, names } = this;
    const visited = new Set(this.trail.map((past) => `${past.stop.task.id} ${past.stop.point}`));
    const route = names.flatMap((_, point) => batch.map((task) => ({ task, point })));
    const isDue = ({ task, point }: Stop) =>
      !visited.has(`${task.id} ${point}`) && !isSettled(task, names[point]);
    this.stop = [...route.slice(here), ...route.slice(0, here)].find(isDue) ?? null;
  }

  /** Whether there is anything to undo on this visit, before going back to the image before. */
  hasEdited(sheet: Sheet): boolean {
    return sheet.edits > this.editsBefore;
  }

  /** Return to the last stop. The result is how many edits its sheet had before that visit. */
  back(): number {
    const last = this.trail.pop();
    if (last) this.stop = last.stop;
    return last?.editsBefore ?? Infinity;
  }

  remove(task: Task): void {
    while (this.stop?.task.id === task.id) this.advance();
    this.batch = this.batch.filter(({ id }) => id !== task.id);
    this.trail = this.trail.filter(({ stop }) => stop.task.id !== task.id);
  }
}

function isSettled(task: Task, name: string | undefined): boolean {
  const mark = task.draft?.points.find((point) => point.name === name);
  return mark !== undefined && !isProposed(task, mark);
}
