import { call, type Task } from "./api";
import type { Letter, Outbox } from "./outbox";

const AHEAD = 5;
const RECENT = 20;

/** The task as it will be once the server has this submit. */
function afterSubmit(letter: Letter): Task[] {
  if (letter.kind !== "submit" || letter.refusal) return [];
  const { points, comment, revision } = letter.body;
  return [{ ...letter.task, points, comment, revision }];
}

/** The rater's tasks: the server's answer, corrected by what is still in the outbox. */
export class Queue {
  tasks: Task[] = [];
  done = 0;
  private submitted: Task[] = [];
  private latest: Promise<unknown> = Promise.resolve();
  private readonly finishedMeanwhile = new Set<string>();

  constructor(
    private readonly project: string,
    private readonly outbox: Outbox,
  ) {}

  /** Lease tasks until `count` are open. Calls take turns, so that answers cannot cross. */
  refill(count = AHEAD): Promise<void> {
    const turn = this.latest.then(() => this.lease(count));
    this.latest = turn.catch(() => {});
    return turn;
  }

  remove(task: Task): void {
    this.tasks = this.tasks.filter(({ id }) => id !== task.id);
    this.finishedMeanwhile.add(task.id);
  }

  /** Take note of the submits in the outbox, so that they can be corrected even with no connection. */
  noteSubmits(): void {
    const waiting = this.outbox.letters.flatMap(afterSubmit).reverse();
    this.submitted = newestOfEach([...waiting, ...this.submitted]);
  }

  /** The submits that may still be corrected, newest first. */
  async recent(): Promise<Task[]> {
    const waiting = this.outbox.letters.flatMap(afterSubmit).reverse();
    try {
      const { tasks } = await call<{ tasks: Task[] }>("GET", `projects/${this.project}/recent/`);
      this.submitted = newestOfEach([...waiting, ...tasks]);
    } catch {
      this.noteSubmits();
    }
    return this.submitted;
  }

  private async lease(count: number): Promise<void> {
    const exclude = [...new Set(this.outbox.finished.map((letter) => letter.task.id))];
    this.finishedMeanwhile.clear();
    const path = `projects/${this.project}/queue/`;
    const { tasks, done } = await call<{ tasks: Task[]; done: number }>("POST", path, { count, exclude });
    // Known tasks keep their objects, which the editor may be working on.
    const known = new Map(this.tasks.map((task) => [task.id, task]));
    this.tasks = tasks
      .filter(({ id }) => !this.finishedMeanwhile.has(id))
      .map((task) => Object.assign(known.get(task.id) ?? task, { mm_per_px: task.mm_per_px }));
    this.done = Math.max(this.done, done);
  }
}

function newestOfEach(tasks: Task[]): Task[] {
  return tasks
    .filter((task, index) => tasks.findIndex(({ id }) => id === task.id) === index)
    .slice(0, RECENT);
}
