import { add, distance, keepInside, mean, middle, subtract, toRect, type Vec } from "../canvas/geometry";
import { ABSENT, type Mark, OCCLUDED, type Point, placeOf, type Scheme, VISIBLE } from "../editor/api";
import type { Case, Decision, Dispute, JudgedMark, Rater, Verdict } from "./api";

/** What the reviewer has drawn up for the current point and not yet confirmed. */
export type Proposal = { action: "place"; mark: Omit<Mark, "name"> } | { action: "drop"; raters: number[] };

export type State = "split" | "disputed" | "flagged" | "decided" | "agreed";

/** One rater's word on the current point. */
export interface Opinion {
  rater: Rater;
  /** Their place in the list, from which come their letter, colour and key. */
  number: number;
  mark: JudgedMark | undefined;
  at: Vec | null;
  isLeftOut: boolean;
  /** Their separate rounds, if those lie apart: `at` is then a place that nobody marked. */
  rounds: Vec[];
}

/** What is said of a region in place of the words for a point. */
export interface Wording {
  findings: Partial<Record<State, string>>;
  verdicts: Partial<Record<Verdict, string>>;
  mainAction?: string;
  prompt: string;
  describe(opinion: Opinion): string;
}

const SAME_PLACE_PX = 0.01;
/** Rounds lie apart beyond this share of the target's diagonal. */
const APART = 0.01;

export function widest(places: Vec[], measure: (from: Vec, to: Vec) => number): number {
  return Math.max(0, ...places.flatMap((from) => places.map((to) => measure(from, to))));
}

/** One target's marks, the point being looked at, and what is proposed for it. It knows nothing of the page. */
export class Comparison {
  onChange: () => void = () => {};
  proposal: Proposal | null = null;
  point: Point;

  constructor(
    public data: Case,
    readonly scheme: Scheme,
  ) {
    this.point = this.open[0] ?? (this.points[0] as Point);
  }

  /** Disputes first, worst first. Deciding one does not move it. */
  get points(): Point[] {
    const rank = (point: Point) => {
      const dispute = this.disputeOf(point);
      return dispute ? (dispute.majority ? 1 : 2) : 0;
    };
    const severity = (point: Point) => this.disputeOf(point)?.severity ?? 0;
    return [...this.scheme.points].sort((a, b) => rank(b) - rank(a) || severity(b) - severity(a));
  }

  get open(): Point[] {
    return this.pointsIn("split", "disputed", "flagged");
  }

  get undecided(): Point[] {
    return this.pointsIn("split", "disputed");
  }

  /** The first open point after the current one, wrapping round. */
  get nextOpen(): Point | undefined {
    const { points, open } = this;
    return points.slice(points.indexOf(this.point) + 1).find((point) => open.includes(point)) ?? open[0];
  }

  get state(): State {
    return this.stateOf(this.point);
  }

  get opinions(): Opinion[] {
    const { proposal } = this;
    return this.data.raters.map((rater, number) => {
      const mark = rater.points.find(({ name }) => name === this.point.name);
      const at = placeOf(mark);
      const isLeftOut =
        proposal?.action === "drop"
          ? proposal.raters.includes(rater.id)
          : Boolean(mark?.visibility) && mark?.part !== "used";
      return { rater, number, mark, at, isLeftOut, rounds: this.roundsApart(rater) };
    });
  }

  get consensus(): Mark | undefined {
    return this.data.points.find(({ name }) => name === this.point.name);
  }

  /** Where the point lies once the proposal, if any, is confirmed. */
  get result(): Vec | null {
    const { proposal } = this;
    if (!proposal) return placeOf(this.consensus);
    if (proposal.action === "place") return placeOf({ ...proposal.mark, name: "" });
    const kept = this.opinions.filter(({ mark, isLeftOut }) => mark && !isLeftOut);
    const places = kept.flatMap(({ at }) => at ?? []);
    return places.length && 2 * places.length >= kept.length ? mean(places) : null;
  }

  /** Every place that is marked for the current point. */
  get extent(): Vec[] {
    const places = this.opinions.flatMap(({ at, rounds }) => [at, ...rounds]);
    return [...places, this.result].filter((at) => at !== null);
  }

  get wording(): Wording | null {
    return null;
  }

  get visibility(): Mark["visibility"] | undefined {
    return (this.proposal?.action === "place" ? this.proposal.mark : this.consensus)?.visibility;
  }

  /** Confirms a flagged decision where it lies. Its raters stay on record while their marks still give it. */
  get keeping(): Decision {
    const { consensus, opinions } = this;
    const [at, points] = [placeOf(consensus), [this.point.name]];
    const used = opinions.filter(({ mark }) => mark?.part === "used");
    const places = used.flatMap((opinion) => opinion.at ?? []);
    const isAlike = used.every(({ mark }) => mark?.visibility === consensus?.visibility);
    if (at && places.length && isAlike && distance(mean(places), at) < SAME_PLACE_PX) {
      return { action: "pick", points, raters: used.map(({ rater }) => rater.id) };
    }
    return { action: "place", points, mark: consensus };
  }

  disputeOf({ name }: Point): Dispute | undefined {
    return Object.hasOwn(this.data.disputes, name) ? this.data.disputes[name] : undefined;
  }

  stateOf(point: Point): State {
    const dispute = this.disputeOf(point);
    if (!dispute) return "agreed";
    if (dispute.decided) return dispute.outdated ? "flagged" : "decided";
    return dispute.majority ? "disputed" : "split";
  }

  /** From the result, in millimetres if the image has a scale. */
  distanceOf({ at }: Opinion): number | null {
    const { result } = this;
    return at && result && this.measure(at, result);
  }

  measure(from: Vec, to: Vec): number {
    const [gap, [across, down]] = [subtract(from, to), this.data.mm_per_px ?? [1, 1]];
    return Math.hypot(gap.x * across, gap.y * down);
  }

  named(name: string | undefined): Point | undefined {
    return this.scheme.points.find((point) => point.name === name);
  }

  neighbour(step: number): Point {
    const { points } = this;
    return points.at((points.indexOf(this.point) + step) % points.length) as Point;
  }

  turnTo(point: Point): void {
    [this.point, this.proposal] = [point, null];
  }

  propose(proposal: Proposal | null): void {
    this.proposal = proposal;
    this.onChange();
  }

  place(at: Vec, isOccluded = this.visibility === OCCLUDED): void {
    const mark = { ...keepInside(at, this.data), visibility: isOccluded ? OCCLUDED : VISIBLE } as const;
    this.propose({ action: "place", mark });
  }

  nudge(by: Vec): Vec | null {
    this.place(add(this.start, by));
    return this.result;
  }

  toggleOccluded(): void {
    this.place(this.start, this.visibility !== OCCLUDED);
  }

  proposeAbsent(): void {
    this.propose({ action: "place", mark: { x: null, y: null, visibility: ABSENT } });
  }

  /** Marks that are left out already stay out, so that dropping one rater does not bring a blunder back. */
  toggleDropped({ id }: Rater): void {
    const raters = new Set(this.opinions.filter(({ isLeftOut }) => isLeftOut).map(({ rater }) => rater.id));
    if (this.proposal?.action !== "drop" || !raters.delete(id)) raters.add(id);
    this.propose(raters.size ? { action: "drop", raters: [...raters] } : null);
  }

  private roundsApart({ rounds }: Rater): Vec[] {
    const places = rounds.flatMap(
      (marks) => placeOf(marks.find(({ name }) => name === this.point.name)) ?? [],
    );
    const { width, height } = this.data.box ? toRect(this.data.box) : this.data;
    return widest(places, distance) > APART * Math.hypot(width, height) ? places : [];
  }

  private pointsIn(...states: State[]): Point[] {
    return this.points.filter((point) => states.includes(this.stateOf(point)));
  }

  /** Where placing by keyboard sets out from. */
  private get start(): Vec {
    const marked = this.opinions.find(({ at }) => at)?.at;
    return this.result ?? placeOf(this.consensus) ?? marked ?? middle(this.data);
  }
}
