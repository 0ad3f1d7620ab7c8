import { isProposed, type Task } from "./api";
import type { Sheet } from "./sheet";

export const BATCH = 20;

export interface Stop {
  task: Task;
  /** An index into the scheme's points. */
  point: number;
}

/** The route that takes one point across a batch of images, then the next point, and so on. */
export class Sweep {
  /** Null once every point has been round: the images are then checked and submitted one by one. */
  stop: Stop | null;
  batch: Task[];
  private readonly names: string[];
  private readonly firstPoint: number;
  private trail: { stop: Stop; editsBefore: number }[] = [];
  private editsBefore: number;

  constructor(sheet: Sheet, open: Task[]) {
    const { task, scheme, current } = sheet;
    const others = open.filter((other) => other.id !== task.id && other.scheme === task.scheme);
    this.batch = [task, ...others];
    this.names = scheme.points.map((point) => point.name);
    this.firstPoint = current;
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
    const { stop, batch, names } = this;
    if (!stop) return;
    this.trail.push({ stop, editsBefore: this.editsBefore });
    let { point } = stop;
    let rest = batch.slice(batch.indexOf(stop.task) + 1);
    do {
      const task = rest.find((other) => !isSettled(other, names[point]));
      if (task) {
        this.stop = { task, point };
        return;
      }
      [point, rest] = [(point + 1) % names.length, batch];
    } while (point !== this.firstPoint);
    this.stop = null;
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
