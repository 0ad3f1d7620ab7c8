import { type CarriedMark, isAmong, isProposed, type Mark, type Scheme, type Task } from "./api";
import { inOrder, type Marks } from "./state";

/**
 * Which marks nobody has touched. Every edit makes a new mark, so they are known by identity,
 * and an undo brings a doubt back along with the mark.
 */
export class Untouched {
  private readonly doubtful = new WeakSet<Mark>();
  private readonly following = new WeakSet<Mark>();

  constructor(
    private readonly task: Task,
    private readonly scheme: Scheme,
    marks: Marks,
  ) {
    const edited = new Set(Object.keys(task.draft?.edited ?? {}));
    const unsure = task.carry?.points.filter(({ doubtful }) => doubtful);
    for (const mark of marks) {
      if (mark && !task.revision && isAmong(unsure, mark)) this.doubtful.add(mark);
      if (!mark || mark.rings || !isAmong(task.proposal, mark)) continue;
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

  /** With these in place of the points that are undecided or still follow; null if that changes nothing. */
  withFollowers(marks: Marks, answer: Mark[]): Marks | null {
    const derived = inOrder(this.scheme, answer);
    const followed = marks.map((mark, at) => (mark && !this.follows(mark) ? mark : (derived[at] ?? null)));
    if (followed.every((mark, at) => mark === marks[at])) return null;
    this.addFollowers(answer);
    return followed;
  }

  /** With these in place of the points that are undecided or as proposed. */
  withCarried(marks: Marks, points: CarriedMark[]): Marks {
    const isFree = marks.map((mark) => !mark || isProposed(this.task, mark));
    const carried = inOrder(this.scheme, this.addCarried(points));
    return marks.map((mark, at) => (isFree[at] && carried[at]) || mark);
  }

  /** Gives them as plain marks. The server has noted them as proposed, and so does the task here. */
  private addCarried(points: CarriedMark[]): Mark[] {
    this.task.carry = { offered: true, points };
    return points.map(({ doubtful, ...mark }) => {
      if (doubtful) this.doubtful.add(mark);
      return mark;
    });
  }

  /** The server keeps what it derived as part of the proposal, and so does the task here. */
  private addFollowers(marks: Mark[]): void {
    const others = (this.task.proposal ?? []).filter((old) => !marks.some(({ name }) => name === old.name));
    this.task.proposal = [...others, ...marks];
    for (const mark of marks) this.following.add(mark);
  }
}
