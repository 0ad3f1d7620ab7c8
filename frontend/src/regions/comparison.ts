import { farCorner, type Vec } from "../canvas/geometry";
import type { Point } from "../editor/api";
import { regionMark } from "../editor/wire";
import type { Decision } from "../review/api";
import { Comparison, type Proposal, type Wording } from "../review/comparison";
import { type Board, chosenPlaces, type Focus, FRESH, type Outline, type Sketch, shift } from "./outline";
import { boundsOf, NOTHING, type Ring, type Shape, simplify, toRings, toShape } from "./shapes";
import { wordingOf } from "./wording";

/** How far the corners that a reviewer drags may lie from the pixels' edges. In pixels of the image. */
const STEP = 1;
const smoothed = new WeakMap<Shape, Shape>();

/** A majority runs along the edges of pixels, in more steps than anyone could drag. */
function withoutSteps(ring: Ring): Ring {
  const isStepped = ring.every(
    ({ x, y }, index) => ring.at(index - 1)?.x === x || ring.at(index - 1)?.y === y,
  );
  const fewer = isStepped ? simplify([...ring, ring[0] as Vec], STEP).slice(0, -1) : ring;
  return fewer.length > 3 ? fewer : ring;
}

/** A comparison whose scheme has regions. Each step of a redrawing can be undone until it is confirmed. */
export class RegionComparison extends Comparison {
  private sketch: Sketch | null = null;
  private focus: Focus | null = null;
  private past: { proposal: Proposal | null; sketch: Sketch | null }[] = [];

  get isOnRegion(): boolean {
    return this.point.region !== undefined;
  }

  get outline(): Outline {
    const { proposal, focus } = this;
    const agreed = toShape(this.consensus?.rings);
    if (!smoothed.has(agreed)) smoothed.set(agreed, agreed.map(withoutSteps));
    const shape =
      proposal?.action === "place" ? toShape(proposal.mark.rings) : (smoothed.get(agreed) ?? NOTHING);
    return { shape, focus, sketch: this.sketch ?? (shape.length || proposal ? null : FRESH) };
  }

  get board(): Board | null {
    if (!this.isOnRegion) return null;
    const others = this.data.points.filter(({ name }) => name !== this.point.name);
    const current = () => this.outline;
    return {
      size: this.data,
      neighbours: others.flatMap(({ rings }) => toShape(rings)),
      get outline() {
        return current();
      },
      change: (outline) => this.change(outline),
    };
  }

  get isDrawing(): boolean {
    return this.sketch !== null;
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  override get wording(): Wording | null {
    return this.isOnRegion ? wordingOf(this) : null;
  }

  override get extent(): Vec[] {
    if (!this.isOnRegion) return super.extent;
    const shapes = [this.outline.shape, ...this.opinions.map(({ mark }) => toShape(mark?.rings))];
    return shapes
      .flat()
      .map(boundsOf)
      .flatMap((bounds) => [bounds, farCorner(bounds)]);
  }

  /** A picked rater stays on record while their outline is still the result. */
  override get keeping(): Decision {
    const [used, another] = this.opinions.filter(({ mark }) => mark?.part === "used");
    const isPicked = this.isOnRegion && used?.mark?.dice === 1 && !another;
    return isPicked ? { action: "pick", points: [this.point.name], raters: [used.rater.id] } : super.keeping;
  }

  override turnTo(point: Point): void {
    this.forget();
    super.turnTo(point);
  }

  /** Dropping raters, calling the region absent and Cancel all end a redrawing. */
  override propose(proposal: Proposal | null): void {
    if (this.isOnRegion && (proposal || this.proposal || this.sketch)) this.remember();
    [this.sketch, this.focus] = [null, null];
    super.propose(proposal);
  }

  override nudge(by: Vec): Vec | null {
    if (!this.isOnRegion) return super.nudge(by);
    const outline = shift(this.outline, by, this.data);
    const [corner, another] = chosenPlaces(outline);
    this.change(outline);
    return (!another && corner) || null;
  }

  override proposeAbsent(): void {
    if (this.isOnRegion) this.propose(this.placing(NOTHING));
    else super.proposeAbsent();
  }

  undo(): void {
    Object.assign(this, this.past.pop(), { focus: null });
    this.onChange();
  }

  private change({ shape, sketch, focus }: Outline): void {
    const before = this.outline;
    if (shape !== before.shape || sketch !== before.sketch) this.remember();
    if (shape !== before.shape) this.proposal = this.placing(shape);
    else if (sketch && this.proposal?.action === "drop") this.proposal = null;
    [this.sketch, this.focus] = [sketch, focus];
    this.onChange();
  }

  private placing(shape: Shape): Proposal {
    return { action: "place", mark: regionMark({ name: this.point.name, rings: toRings(shape) }) };
  }

  private remember(): void {
    this.past.push({ proposal: this.proposal, sketch: this.sketch });
  }

  private forget(): void {
    [this.sketch, this.focus, this.past] = [null, null, []];
  }
}
