import { add, keepInside, type Vec } from "../canvas/geometry";
import {
  ABSENT,
  type CarriedMark,
  type Draft,
  isProposed,
  type Mark,
  OCCLUDED,
  type Pair,
  type Point,
  placeOf,
  type Scheme,
  type Task,
  VISIBLE,
  type Visibility,
  type Work,
} from "./api";
import { Clock } from "./clock";
import { COMMENT, newerIn, stamp } from "./drafts";
import { History } from "./history";
import { Untouched } from "./proposal";
import { inOrder, type Marks, nextOpen, overtaken, type State, swapped, turnTo } from "./state";

export type PointState =
  "open" | "proposed" | "doubtful" | "visible" | "occluded" | "absent" | "unfinished" | "drawn";

/**
 * `decided`: the current point was placed or called absent. `chosen`: only the selection changed.
 * `merged`: edits came from another tab or device.
 */
export type Change = "decided" | "edited" | "chosen" | "merged";

/** One rater's marks on one task, and the edits that they can make. It knows nothing of the page. */
export class Sheet {
  onChange: (change: Change) => void = () => {};
  comment: string;
  /** The point about to be placed is hidden. */
  isNextOccluded = false;
  /** The landmarks from which other points follow. */
  readonly anchors: number[];
  readonly clock: Clock;
  private readonly untouched: Untouched;
  protected state: State;
  private readonly history = new History();
  private isNudging = false;
  private readonly edited: Map<string, number>;

  constructor(
    readonly task: Task,
    readonly scheme: Scheme,
  ) {
    const marks = inOrder(scheme, task.draft?.points ?? task.points ?? task.proposal ?? []);
    this.anchors = task.anchors.map((name) => this.indexOf(name));
    this.untouched = new Untouched(task, scheme, marks);
    const open = this.requested[0] ?? nextOpen(marks, this.anchors);
    this.state = { marks, ...turnTo(open, 0), touched: null };
    this.comment = task.draft?.comment ?? task.comment;
    this.clock = new Clock(task.draft?.seconds ?? 0);
    this.edited = new Map(Object.entries(task.draft?.edited ?? {}));
  }

  get marks(): Marks {
    return this.state.marks;
  }

  get current(): number {
    return this.state.current;
  }

  get point(): Point {
    return this.scheme.points[this.current] as Point;
  }

  get isArmed(): boolean {
    return this.state.isArmed;
  }

  get places(): (Vec | null)[] {
    return this.marks.map(placeOf);
  }

  /** Every place that is marked. */
  get extent(): Vec[] {
    return this.places.filter((at) => at !== null);
  }

  get undecided(): Point[] {
    return this.scheme.points.filter((_, index) => !this.marks[index]);
  }

  /** The points that a reviewer asked about, in the order given. */
  get requested(): number[] {
    return (this.task.request?.points ?? []).map((name) => this.indexOf(name)).filter((index) => index >= 0);
  }

  get doubtful(): number[] {
    return this.marks.flatMap((mark, index) => (this.untouched.isDoubtful(mark) ? index : []));
  }

  /** The marks that do not follow from others. */
  get ownMarks(): Mark[] {
    return this.marks.filter((mark): mark is Mark => !!mark && !this.untouched.follows(mark));
  }

  /** What the arrows and Clear act on: the current point, or until that is decided the one before it. */
  get selected(): number | null {
    const choices = [this.current, this.state.touched];
    return choices.find((index) => index !== null && this.marks[index]) ?? null;
  }

  get visibility(): Visibility {
    return this.marks[this.current]?.visibility ?? (this.isNextOccluded ? OCCLUDED : VISIBLE);
  }

  get edits(): number {
    return this.history.length;
  }

  get canRedo(): boolean {
    return this.history.canRedo;
  }

  indexOf(name: string): number {
    return this.scheme.points.findIndex((point) => point.name === name);
  }

  stateOf(index: number): PointState {
    const mark = this.marks[index];
    if (!mark) return "open";
    if (this.untouched.isDoubtful(mark)) return "doubtful";
    if (mark.visibility !== VISIBLE) return mark.visibility === ABSENT ? "absent" : "occluded";
    return this.task.revision === 0 && isProposed(this.task, mark) ? "proposed" : "visible";
  }

  toWork(): Work {
    this.clock.tick();
    const { revision, scheme, box } = this.task;
    return { ...this.toDraft(), revision: revision + 1, scheme, box: box ?? [] };
  }

  toDraft(): Draft {
    const points = this.marks.filter((mark) => mark !== null);
    const seconds = Math.round(this.clock.seconds * 10) / 10;
    return { points, comment: this.comment, seconds, edited: Object.fromEntries(this.edited) };
  }

  /** Take in what is newer in another tab's or device's draft. Undo leaves those points alone. */
  absorb(draft: Draft | null): void {
    const newer = draft && newerIn(draft, this.toDraft());
    if (!newer?.size || !draft) return;
    const theirs = inOrder(this.scheme, draft.points);
    const patch = (state: State): State => {
      const marks = this.scheme.points.map(
        ({ name }, at) => (newer.has(name) ? theirs : state.marks)[at] ?? null,
      );
      return overtaken(state, marks, this.anchors);
    };
    this.history.rewrite(patch);
    for (const [name, time] of newer) this.edited.set(name, time);
    if (newer.has(COMMENT)) this.comment = draft.comment;
    this.clock.seconds = Math.max(this.clock.seconds, draft.seconds);
    this.enter(patch(this.state), "merged");
  }

  /** Take the points that follow from the landmarks. It is part of the landmark's step. */
  follow(answer: Mark[]): void {
    const marks = this.untouched.withFollowers(this.marks, answer);
    if (!marks) return;
    const { isNudging } = this;
    this.enter(overtaken(this.state, marks, this.anchors), "edited");
    this.isNudging = isNudging;
  }

  /** Take the points that were carried over, and count those that found room. */
  carry(points: CarriedMark[]): number {
    const marks = this.untouched.withCarried(this.marks, points);
    const count = marks.filter((mark, at) => mark !== this.marks[at]).length;
    if (count) this.commit(overtaken(this.state, marks, this.anchors));
    return count;
  }

  /** Take the doubt off a proposed point, and leave it where it is. */
  confirm(): void {
    const mark = this.marks[this.current];
    if (mark && this.untouched.isDoubtful(mark))
      this.commit({ marks: this.with({ ...mark }), isArmed: false });
  }

  /** Return to what was submitted. */
  revert(): void {
    this.setComment(this.task.comment);
    this.commit({ marks: inOrder(this.scheme, this.task.points ?? []), isArmed: false });
  }

  choose(index: number, isArmed = true): void {
    const count = this.marks.length;
    this.enter({ ...this.state, current: (index + count) % count, isArmed }, "chosen");
  }

  place(at: Vec, isOccluded = false): void {
    const visibility = isOccluded || this.visibility === OCCLUDED ? OCCLUDED : VISIBLE;
    this.decide({ name: this.point.name, ...keepInside(at, this.task), visibility });
  }

  /** Move a placed point. A click that was about to place another point still will. */
  move(index: number, to: Vec): void {
    const current = this.isArmed ? this.current : index;
    this.commit({ marks: this.moved(index, to), current, touched: index });
  }

  /** Returns the new place. */
  nudge(by: Vec): Vec | null {
    const index = this.selected;
    const from = placeOf(this.marks[index ?? -1]);
    if (index === null || !from) return null;
    this.slide({ marks: this.moved(index, add(from, by)) });
    return placeOf(this.marks[index]);
  }

  setVisibility(visibility: Visibility): void {
    const mark = this.marks[this.current];
    if (visibility === ABSENT) {
      this.decide({ name: this.point.name, x: null, y: null, visibility });
    } else if (mark && placeOf(mark)) {
      if (mark.visibility !== visibility) this.commit({ marks: this.with({ ...mark, visibility }) });
      else this.confirm();
    } else {
      if (mark) this.clear();
      this.isNextOccluded = visibility === OCCLUDED;
      this.onChange("chosen");
    }
  }

  clear(): void {
    const current = this.selected;
    if (current !== null) this.commit({ marks: this.with(null, current), current, isArmed: true });
  }

  swap(pairs: Pair[]): void {
    this.commit({ marks: swapped(this.scheme, this.marks, pairs) });
  }

  setComment(comment: string): void {
    this.comment = comment;
    stamp(this.edited, [COMMENT]);
    this.onChange("edited");
  }

  undo(): void {
    const state = this.history.back(this.state);
    if (state) this.enter(state, "edited");
  }

  redo(): void {
    const state = this.history.forward(this.state);
    if (state) this.enter(state, "edited");
  }

  protected with(mark: Mark | null, which = this.current): Marks {
    return this.marks.map((old, index) => (index === which ? mark : old));
  }

  private moved(which: number, to: Vec): Marks {
    const at = keepInside(to, this.task);
    return this.marks.map((mark, index) => (mark && index === which ? { ...mark, ...at } : mark));
  }

  /** Settle the current point and go on to the next that was asked about or is undecided, wrapping round. */
  protected decide(mark: Mark, more?: Partial<State>): void {
    const marks = this.with(mark);
    const { requested } = this;
    const asked = requested.find((_, place) => requested[place - 1] === this.current);
    const next = asked ?? nextOpen(marks, this.anchors, this.current);
    this.commit({ marks, ...turnTo(next, this.current), touched: this.current, ...more }, "decided");
  }

  /** A run of nudges is one step to undo. */
  protected slide(changes: Partial<State>): void {
    if (!this.isNudging) this.history.remember(this.state);
    this.enter({ ...this.state, ...changes }, "edited");
    this.isNudging = true;
  }

  protected commit(changes: Partial<State>, change: Change = "edited"): void {
    this.history.remember(this.state);
    this.enter({ ...this.state, ...changes }, change);
  }

  protected enter(state: State, change: Change): void {
    if (state.current !== this.current || change === "decided") this.isNextOccluded = false;
    const changed = this.scheme.points.filter((_, index) => state.marks[index] !== this.marks[index]);
    if (change !== "merged")
      stamp(
        this.edited,
        changed.map(({ name }) => name),
      );
    this.state = state;
    this.isNudging = false;
    this.onChange(change);
  }
}
