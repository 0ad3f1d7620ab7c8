import type { Vec } from "../canvas/geometry";
import { ABSENT, type Mark, type Scheme, type Task, type Visibility } from "../editor/api";
import { type Change, type PointState, Sheet } from "../editor/sheet";
import type { State } from "../editor/state";
import { Store } from "../editor/store";
import { regionMark } from "../editor/wire";
import {
  type Board,
  chosenPlaces,
  erase,
  extend,
  type Focus,
  FRESH,
  type Outline,
  type Sketch,
  shift,
} from "./outline";
import { NOTHING, type Shape, toRings, toShape } from "./shapes";

/** By the name of their region. */
export type Sketches = ReadonlyMap<string, Sketch>;

const KEPT_MS = 30 * 24 * 3600 * 1000;

/** The server takes only closed outlines, so an open line waits in this browser. */
const unclosed = new Store<{ written: number; sketches: [string, Sketch][] }>("acumark:outlines:");
for (const [key, { written }] of unclosed.all()) if (written < Date.now() - KEPT_MS) unclosed.delete(key);

/** A sheet whose scheme has regions. Each corner of an open line is a step to undo. */
export class RegionSheet extends Sheet {
  /** It holds only for as long as that mark does. */
  private chosen: { mark: Mark | null | undefined; focus: Focus | null } | null = null;

  constructor(task: Task, scheme: Scheme) {
    super(task, scheme);
    const stored = unclosed.all().get(this.key)?.sketches ?? [];
    this.state = {
      ...this.state,
      sketches: new Map(stored.filter(([name]) => this.isRegion(this.indexOf(name)))),
    };
    const [begun] = this.unfinished;
    if (begun !== undefined) this.state = { ...this.state, current: begun, isArmed: true };
  }

  /** A region that is drawn is never replaced by a stray click: it waits for **Redraw**. */
  override get isArmed(): boolean {
    return this.isRegion(this.current) ? this.outlineOf(this.current).sketch !== null : super.isArmed;
  }

  override get selected(): number | null {
    return this.unfinished.includes(this.current) ? this.current : super.selected;
  }

  override get extent(): Vec[] {
    return [...super.extent, ...this.shapes.flat(2)];
  }

  /** In the order of the marks; empty for a point. */
  get shapes(): Shape[] {
    return this.marks.map((mark) => toShape(mark?.rings));
  }

  /** The regions that have an open line. */
  get unfinished(): number[] {
    return [...(this.state.sketches ?? [])].flatMap(([name, { path }]) =>
      path.length ? this.indexOf(name) : [],
    );
  }

  isRegion(index: number | null): index is number {
    return this.scheme.points[index ?? -1]?.region !== undefined;
  }

  outlineOf(index: number): Outline {
    const mark = this.marks[index];
    const shape = toShape(mark?.rings);
    const isWaiting = shape === NOTHING && index === this.current && (!mark || this.state.isArmed);
    const sketch = this.state.sketches?.get(this.nameOf(index)) ?? (isWaiting ? FRESH : null);
    return { shape, sketch, focus: this.chosen && this.chosen.mark === mark ? this.chosen.focus : null };
  }

  /** The current region, if it is one. */
  get board(): Board | null {
    const { current } = this;
    if (!this.isRegion(current)) return null;
    const outlineOf = () => this.outlineOf(current);
    return {
      size: this.task,
      neighbours: this.shapes.filter((_, index) => index !== current).flat(),
      get outline() {
        return outlineOf();
      },
      change: (outline) => this.setOutline(current, outline),
    };
  }

  override stateOf(index: number): PointState {
    if (this.unfinished.includes(index)) return "unfinished";
    const state = super.stateOf(index);
    return state === "visible" && this.isRegion(index) ? "drawn" : state;
  }

  override choose(index: number, isArmed = true): void {
    this.chosen = null;
    super.choose(index, isArmed);
  }

  /** The cun ruler, or a click on a dot, sets a corner. */
  override place(at: Vec, isOccluded = false): void {
    const { board } = this;
    if (!board) super.place(at, isOccluded);
    else if (board.outline.sketch) board.change(extend(board.outline, [at]));
  }

  override nudge(by: Vec): Vec | null {
    const index = this.selected;
    if (!this.isRegion(index)) return super.nudge(by);
    const outline = shift(this.outlineOf(index), by, this.task);
    const [corner, another] = chosenPlaces(outline);
    if (corner) this.slide(this.changesFor(index, outline));
    return (!another && corner) || null;
  }

  override clear(): void {
    const index = this.selected;
    const isDrawn = this.isRegion(index) && chosenPlaces(this.outlineOf(index)).length > 0;
    if (isDrawn) this.setOutline(index, erase(this.outlineOf(index)));
    else super.clear();
  }

  override setVisibility(visibility: Visibility): void {
    const { current } = this;
    if (!this.isRegion(current)) super.setVisibility(visibility);
    else if (visibility === ABSENT) {
      this.decide(regionMark({ name: this.point.name, rings: [] }), {
        sketches: this.sketchesWith(current, null),
      });
    }
  }

  override revert(): void {
    this.enter({ ...this.state, sketches: new Map() }, "chosen");
    super.revert();
  }

  private setOutline(index: number, outline: Outline): void {
    const before = this.outlineOf(index);
    const { marks, sketches } = this.changesFor(index, outline);
    const mark = marks[index];
    if (outline.shape === before.shape) {
      // The server hears of this time only with the next draft, and a long gap would count as a break.
      this.clock.tick();
      if (outline.sketch?.path.length || before.sketch?.path.length) {
        if (outline.sketch !== before.sketch) this.commit({ sketches, touched: null }, "chosen");
      } else this.enter({ ...this.state, sketches }, "chosen");
    } else if (mark && before.sketch?.mode === "redraw") {
      this.decide(mark, { sketches });
    } else this.commit({ marks, sketches, ...(!mark && { current: index, isArmed: true }) });
  }

  private changesFor(index: number, { shape, sketch, focus }: Outline): Pick<State, "marks" | "sketches"> {
    const old = this.marks[index] ?? null;
    const drawn = shape.length ? regionMark({ name: this.nameOf(index), rings: toRings(shape) }) : null;
    const mark = shape === toShape(old?.rings) ? old : drawn;
    this.chosen = { mark, focus };
    return { marks: this.with(mark, index), sketches: this.sketchesWith(index, sketch) };
  }

  private sketchesWith(index: number, sketch: Sketch | null): Sketches {
    const sketches = new Map(this.state.sketches);
    if (sketch) sketches.set(this.nameOf(index), sketch);
    else sketches.delete(this.nameOf(index));
    return sketches;
  }

  protected override enter(state: State, change: Change): void {
    if (state.sketches !== this.state.sketches) {
      const sketches = [...(state.sketches ?? [])].filter(([, { path }]) => path.length);
      if (sketches.length) unclosed.set(this.key, { written: Date.now(), sketches });
      else unclosed.delete(this.key);
    }
    super.enter(state, change);
  }

  private nameOf(index: number): string {
    return this.scheme.points[index]?.name ?? "";
  }

  private get key(): string {
    return `${this.task.id} ${this.task.revision}`;
  }
}
