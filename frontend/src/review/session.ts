import type { Photo } from "../canvas/photo";
import { describeFailure } from "../canvas/scale";
import type { Point, Scheme } from "../editor/api";
import { Loader } from "../editor/loader";
import { toast } from "../editor/messages";
import { HttpError } from "../lib/http";
import { Api, type Case, type Config, type Decision, type Return } from "./api";
import { Comparison } from "./comparison";
import { Trail } from "./trail";
import { report } from "./words";

/** Why no image is on show. `passed`: all that is still open was passed over. `gone`: too few raters. */
export type Pause = "done" | "passed" | "gone" | "failed";

export interface Screen {
  /** A comparison for a scheme that has regions. The first one loads their tools. */
  comparisonWithRegions(data: Case, scheme: Scheme): Promise<Comparison>;
  show(comparison: Comparison, photo: Photo): void;
  /** Another point, or other marks, are on show: frame them and give the reviewer time to look. */
  turnTo(comparison: Comparison): void;
  pause(why: Pause): void;
  warn(text: string, needsLogIn?: boolean): void;
  render(): void;
}

const statusOf = (error: unknown) => (error instanceof HttpError ? error.status : null);

/** Which target is open and which comes next, and the requests that settle it. One runs at a time. */
export class Session {
  readonly api: Api;
  readonly trail: Trail;
  comparison: Comparison | null = null;
  isBusy = false;
  private readonly loader: Loader;

  constructor(
    private readonly config: Config,
    private readonly screen: Screen,
  ) {
    this.api = new Api(config.project);
    this.trail = new Trail(config.project, config.target);
    this.loader = new Loader(config.project);
  }

  load(): void {
    this.attempt(() => this.open(this.trail.target));
  }

  choose(point: Point): void {
    if (!this.comparison) return;
    this.comparison.turnTo(point);
    this.screen.turnTo(this.comparison);
  }

  decide(decision: Decision): void {
    this.change(async (comparison) => {
      const hadOpen = comparison.open.length > 0;
      comparison.data = await this.api.decide(comparison.data, decision);
      this.trail.add({ target: comparison.data.target, points: decision.points });
      toast(report(comparison, decision));
      this.choose(comparison.nextOpen ?? comparison.point);
      // Whoever came to amend a settled image wants to see the result.
      if (hadOpen && !comparison.open.length) await this.moveOn();
    });
  }

  sendBack(request: Return, onSent: () => void): void {
    this.change(async (comparison) => {
      comparison.data = await this.api.sendBack(comparison.data, request);
      this.trail.add({ target: comparison.data.target, points: [] });
      onSent();
      toast(request.raters.length ? gettext("Sent back.") : gettext("One more expert will get the image."));
      await this.moveOn();
    });
  }

  /** Hand the current point back to the algorithm. */
  reopen(): void {
    this.change((comparison) => this.undo(comparison, [comparison.point.name]));
  }

  /** Take back the last decision, on whichever image it was made. */
  takeBack(): void {
    this.attempt(async () => {
      const step = this.trail.last;
      if (!step) return;
      if (step.target !== this.comparison?.data.target) await this.open(step.target);
      if (this.comparison?.data.target !== step.target) return;
      if (step.points.length) return this.undo(this.comparison, step.points);
      this.trail.forget(step);
      toast(gettext("To call the image back, decide one of its points."));
    });
  }

  nextImage(): void {
    this.attempt(() => this.moveOn());
  }

  revisit(): void {
    this.attempt(() => {
      this.trail.passed.clear();
      return this.findNext([]);
    });
  }

  toggleNames(): void {
    this.attempt(async () => {
      const { api } = this;
      api.showsNames = !api.showsNames;
      await this.refresh().catch((error) => {
        api.showsNames = !api.showsNames;
        throw error;
      });
    });
  }

  private async attempt(work: () => Promise<unknown>): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    this.screen.warn("");
    this.screen.render();
    try {
      await work();
    } catch (error) {
      this.warn(error);
      if (statusOf(error) === 409) await this.refresh().catch((further) => this.warn(further));
    }
    this.isBusy = false;
    this.screen.render();
  }

  private change(work: (comparison: Comparison) => Promise<void>): void {
    const { comparison } = this;
    if (comparison) this.attempt(() => work(comparison));
  }

  private warn(error: unknown): void {
    const text = interpolate(
      gettext("That did not go through. %(cause)s"),
      { cause: describeFailure(error) },
      true,
    );
    this.screen.warn(text, statusOf(error) === 401);
  }

  private async undo(comparison: Comparison, points: string[]): Promise<void> {
    const decision: Decision = { action: "undo", points };
    comparison.data = await this.api.decide(comparison.data, decision);
    this.trail.forget({ target: comparison.data.target, points });
    toast(report(comparison, decision));
    this.choose(comparison.named(points[0]) ?? comparison.point);
  }

  /** Fetch the open target again, keeping the point and the proposal. */
  private async refresh(): Promise<void> {
    const { comparison } = this;
    if (!comparison) return;
    const before = comparison.data;
    const data = await this.fetch(before.target);
    if (!data) return this.pause("gone");
    if (data.scheme !== before.scheme) return this.enter(data);
    comparison.data = data;
    if (JSON.stringify([data.basis, data.points]) !== JSON.stringify([before.basis, before.points])) {
      this.screen.turnTo(comparison);
    }
  }

  /** Null while the target has too few raters. */
  private fetch(target: number): Promise<Case | null> {
    return this.api.case(target).catch((error) => (statusOf(error) === 404 ? null : Promise.reject(error)));
  }

  private moveOn(): Promise<void> {
    this.trail.passed.add(this.trail.target);
    return this.findNext(this.comparison?.data.next ?? []);
  }

  private async findNext(known: number[]): Promise<void> {
    const { passed } = this.trail;
    const isNew = (target: number) => !passed.has(target);
    // A case names only the worst few, which may all have been passed over.
    const open = known.some(isNew) ? known : await this.api.worst(passed.size + 1);
    const target = open.find(isNew);
    if (target === undefined) return this.pause(open.length ? "passed" : "done");
    if (await this.open(target, true)) return;
    passed.add(target);
    return this.findNext(open);
  }

  /** False if, with `onlyIfOpen`, the target turns out to need no review. */
  private async open(target: number, onlyIfOpen = false): Promise<boolean> {
    const isOnItsPage = target === this.trail.target;
    try {
      const data = await this.fetch(target);
      if (onlyIfOpen && !data?.to_review) return false;
      if (data) await this.enter(data);
      else this.pause("gone");
    } catch (error) {
      if (statusOf(error) === 403 && !isOnItsPage) return this.askToSee(target);
      this.pause("failed");
      this.screen.warn(describeFailure(error), statusOf(error) === 401);
    }
    this.trail.arrive(target);
    history.replaceState(null, "", this.pageOf(target));
    return true;
  }

  /** A manager who is blind to a target confirms on its page. Never resolves, so nothing more is decided here. */
  private askToSee(target: number): Promise<never> {
    this.trail.arrive(target);
    location.replace(this.pageOf(target));
    return new Promise(() => {});
  }

  private pageOf(target: number): string {
    return `/projects/${this.config.project}/review/${target}/`;
  }

  private async enter(data: Case): Promise<void> {
    const [scheme, photo] = await this.loader.load(data);
    this.comparison = scheme.regions.length
      ? await this.screen.comparisonWithRegions(data, scheme)
      : new Comparison(data, scheme);
    this.comparison.onChange = () => this.screen.render();
    this.screen.show(this.comparison, photo);
    this.preload(data);
  }

  /** Only the next picture is kept: its marks are fetched afresh when its turn comes. */
  private async preload(shown: Case): Promise<void> {
    const target = shown.next.find((other) => !this.trail.passed.has(other));
    const next = target === undefined ? [] : await this.api.case(target).catch(() => []);
    // Preparing lets go of other pictures, so it must not happen while one of them is on its way in.
    if (!this.isBusy && this.comparison?.data.target === shown.target)
      this.loader.prepare([shown, next].flat());
  }

  private pause(why: Pause): void {
    this.comparison = null;
    this.screen.pause(why);
  }
}
