import { type CarriedMark, isAmong, type Mark, type Task } from "./api";

/**
 * Which marks nobody has touched. Every edit makes a new mark, so they are known by identity,
 * and an undo brings a doubt back along with the mark.
 */
export class Untouched {
  private readonly doubtful = new WeakSet<Mark>();
  private readonly following = new WeakSet<Mark>();

  constructor(
    private readonly task: Task,
    marks: readonly (Mark | null)[],
  ) {
    const edited = new Set(Object.keys(task.draft?.edited ?? {}));
    const unsure = task.carry?.points.filter(({ doubtful }) => doubtful);
    for (const mark of marks) {
      if (mark && !task.revision && isAmong(unsure, mark)) this.doubtful.add(mark);
      if (!mark || !isAmong(task.proposal, mark)) continue;
      const { name } = mark;
      if (!task.revision && task.doubtful.includes(name) && !edited.has(name)) this.doubtful.add(mark);
      if (task.anchors.length && !task.anchors.includes(name)) this.following.add(mark);
    }
  }

  isDoubtful(mark: Mark | null | undefined): boolean {
    return !!mark && this.doubtful.has(mark);
  }

  /** Whether the mark moves with the landmarks. */
  follows(mark: Mark): boolean {
    return this.following.has(mark);
  }

  /** Gives them as plain marks. The server has noted them as proposed, and so does the task here. */
  addCarried(points: CarriedMark[]): Mark[] {
    this.task.carry = { offered: true, points };
    return points.map(({ doubtful, ...mark }) => {
      if (doubtful) this.doubtful.add(mark);
      return mark;
    });
  }

  /** The server keeps what it derived as part of the proposal, and so does the task here. */
  addFollowers(marks: Mark[]): void {
    const others = (this.task.proposal ?? []).filter((old) => !marks.some(({ name }) => name === old.name));
    this.task.proposal = [...others, ...marks];
    for (const mark of marks) this.following.add(mark);
  }
}
