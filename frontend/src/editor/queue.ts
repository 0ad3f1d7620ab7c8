import { call, type Task } from "./api";
import { merge } from "./drafts";
import type { Letter, Outbox } from "./outbox";
import { joinedTask } from "./wire";

interface Lease {
  tasks: Task[];
  done: number;
  stopped: string;
}

export const AHEAD = 5;
const RECENT = 20;
const MOST_AT_ONCE = 50;

/** The task as it will be once the server has this submit. Practice cannot be corrected. */
function afterSubmit(letter: Letter): Task[] {
  if (letter.kind !== "submit" || letter.refusal || letter.task.feedback_url) return [];
  const { points, comment, revision } = letter.body;
  return [{ ...letter.task, points, comment, revision, request: null }];
}

/** A task keeps its id when a reviewer sends it back, but is then new work. */
function isSameTurn(one: Task, other: Task): boolean {
  const turn = ({ id, revision, request }: Task) => JSON.stringify([id, revision, request ?? null]);
  return turn(one) === turn(other);
}

/** The rater's tasks: the server's answer, corrected by what is still in the outbox. */
export class Queue {
  tasks: Task[] = [];
  done = 0;
  /** Why the server gives this rater no work, if it is not just that all is done. */
  stopped = "";
  /** The server's last answer, with the tasks that refused work keeps out of `tasks`. */
  offered: Task[] = [];
  /** Whether that answer was made before a submit arrived. */
  isBehind = false;
  private submitted: Task[] = [];
  private isFirst = true;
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
      this.submitted = newestOfEach([...waiting, ...tasks.map(joinedTask)]);
    } catch {
      this.noteSubmits();
    }
    for (const task of this.submitted) task.draft = this.outbox.draftOf(task);
    return this.submitted;
  }

  private async lease(count: number): Promise<void> {
    const { finished, letters } = this.outbox;
    const exclude = [...new Set(finished.flatMap(({ task, refusal }) => (refusal ? [] : task.id)))];
    // Refused work may lie in the outbox for good, so it is passed over here, where it hides only its own turn.
    const refused = finished.flatMap(({ task, refusal }) => (refusal ? task : []));
    // Until the first answer nothing is on show, so tasks with no work can take a newer scheme or proposal.
    const refresh = this.isFirst && { refresh: true, begun: letters.map(({ task }) => task.id) };
    const body = { count: Math.min(count + refused.length, MOST_AT_ONCE), exclude, ...refresh };
    this.finishedMeanwhile.clear();
    const { tasks, done, stopped } = await call<Lease>("POST", `projects/${this.project}/queue/`, body);
    this.isFirst = false;
    this.offered = tasks.map(joinedTask);
    this.tasks = this.offered
      .filter((task) => !this.finishedMeanwhile.has(task.id) && !refused.some((old) => isSameTurn(task, old)))
      .map((task) => this.update(task));
    this.stopped = stopped;
    this.isBehind = done < this.done;
    this.done = Math.max(this.done, done);
  }

  /** A known task keeps its object, which the editor may be working on, and its scheme and proposal. */
  private update(task: Task): Task {
    const known = this.tasks.find((other) => isSameTurn(task, other));
    const { mm_per_px, box, side, draft } = task;
    if (known?.carry && task.carry) known.carry.offered = task.carry.offered;
    return known ? Object.assign(known, { mm_per_px, box, side, draft: merge(draft, known.draft) }) : task;
  }
}

function newestOfEach(tasks: Task[]): Task[] {
  return tasks
    .filter((task, index) => tasks.findIndex(({ id }) => id === task.id) === index)
    .slice(0, RECENT);
}
