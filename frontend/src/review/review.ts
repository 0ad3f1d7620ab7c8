import { button, loupeActions, nudgeActions, setPressed, setText, zoomActions } from "../canvas/controls";
import { toRect } from "../canvas/geometry";
import { Gestures, panTool } from "../canvas/gestures";
import type { Photo } from "../canvas/photo";
import { Viewport } from "../canvas/viewport";
import type { Point, Scheme } from "../editor/api";
import { type Action, bindActions, GLANCE_MS } from "../editor/keys";
import { bindLanguage } from "../editor/language";
import { regionsFailed } from "../editor/loader";
import { ask, showPause } from "../editor/messages";
import { sideName } from "../editor/words";
import { find } from "../lib/dom";
import { Layers } from "../rasters/layers";
import type { Case, Config } from "./api";
import type { Comparison } from "./comparison";
import { confirmMean, ReturnDialog } from "./dialogs";
import { Overlay, surroundings } from "./overlay";
import { Panel } from "./panel";
import { RaterList } from "./raters";
import { type Pause, type Screen, Session } from "./session";
import { prompt } from "./words";

/** Joins the session to the page. */
export class Review implements Screen {
  private readonly root = find("#editor");
  private readonly stage = find("#stage");
  private readonly viewport = new Viewport(this.stage);
  private readonly layers = new Layers(this.viewport);
  private readonly gestures = new Gestures(this.viewport);
  private readonly overlay = new Overlay(() => this.editable);
  private readonly panel = new Panel((point) => this.editable && this.session.choose(point));
  private readonly returning = new ReturnDialog();
  private readonly raters: RaterList;
  private readonly session: Session;
  private shownAt = 0;

  constructor(config: Config) {
    this.session = new Session(config, this);
    this.raters = new RaterList({
      pick: (number, event) => this.pick(number, event),
      drop: (number) => this.drop(number),
    });
    this.gestures.tool = this.overlay;
    this.viewport.painters.push((scene) => {
      if (this.session.comparison) this.overlay.paint(scene, this.session.comparison);
    });
    bindActions({ ...this.decisionActions(), ...this.routeActions(), ...this.viewActions() });
    bindLanguage();
  }

  start(): void {
    this.session.load();
    this.stage.focus();
  }

  async comparisonWithRegions(data: Case, scheme: Scheme): Promise<Comparison> {
    const { Judging } = await import("../regions/judging").catch(regionsFailed);
    this.overlay.regions ??= new Judging(this.viewport, () => this.editable);
    return this.overlay.regions.newComparison(data, scheme);
  }

  show(comparison: Comparison, photo: Photo): void {
    this.viewport.show(photo);
    this.layers.show(photo.size.layers);
    this.root.dataset.state = "ready";
    this.stage.dataset.target = String(comparison.data.target);
    showPause(null);
    this.turnTo(comparison);
  }

  turnTo(comparison: Comparison): void {
    this.gestures.cancel();
    this.viewport.magnify(null);
    this.viewport.frameOn(surroundings(comparison));
    this.shownAt = performance.now();
    setTimeout(() => this.renderButtons(), GLANCE_MS + 5);
    this.render();
  }

  pause(why: Pause): void {
    this.root.dataset.state = why;
    delete this.stage.dataset.target;
    this.viewport.show(null);
    this.layers.show();
    showPause(why);
  }

  warn(text: string, needsLogIn = false): void {
    find("#warning").hidden = !text;
    setText(find("#warning span"), text);
    find("#warning a").hidden = !needsLogIn;
  }

  render(): void {
    const { comparison, api } = this.session;
    const data = comparison?.data;
    const others = ngettext("%(count)s more to review", "%(count)s more to review", data?.others ?? 0);
    setText(find("#done"), data?.others ? interpolate(others, { count: data.others }, true) : "");
    setText(find("#image-name"), data?.image ?? "");
    setText(find("#context"), sideName(data?.side ?? ""));
    setText(find("#prompt"), comparison ? prompt(comparison) : "");
    find("#sent-back").hidden = !data?.sent_back;
    setPressed("names", api.showsNames);
    if (comparison) this.panel.render(comparison);
    if (comparison) this.raters.render(comparison);
    if (comparison) this.overlay.regions?.render(comparison);
    this.layers.select(comparison?.result);
    this.renderButtons();
    this.viewport.redraw();
  }

  private renderButtons(): void {
    const { comparison, trail } = this.session;
    button("take-back").disabled = !trail.last && !this.overlay.regions?.canUndo;
    button("accept-all").disabled = !comparison?.undecided.length;
    button("send-back").disabled = !comparison;
    button("next-image").disabled = ["done", "passed"].includes(this.root.dataset.state ?? "");
    const isWaiting = String(!this.seen(performance.now()));
    for (const decider of this.root.querySelectorAll("[data-decides]")) decider.ariaDisabled = isWaiting;
  }

  private get editable(): Comparison | null {
    return this.session.isBusy ? null : this.session.comparison;
  }

  /** The comparison, if by this time its point had been on show long enough to be judged. */
  private seen(time: number): Comparison | null {
    return time - this.shownAt >= GLANCE_MS ? this.editable : null;
  }

  private confirm(event: Event): void {
    const { session } = this;
    const comparison = this.seen(event.timeStamp);
    if (!comparison || this.overlay.regions?.closeLine()) return;
    const { proposal, point, state, nextOpen } = comparison;
    if (proposal) session.decide({ ...proposal, points: [point.name] });
    else if (state === "flagged") session.decide(comparison.keeping);
    else if (state === "disputed" || state === "split") this.accept(comparison, [point]);
    else if (nextOpen) session.choose(nextOpen);
    else session.nextImage();
  }

  private async accept(comparison: Comparison, points: Point[]): Promise<void> {
    if (!(await confirmMean(comparison, points))) return;
    this.session.decide({ action: "accept", points: points.map(({ name }) => name) });
  }

  private pick(number: number, event: Event): void {
    const opinion = this.seen(event.timeStamp)?.opinions[number];
    if (!opinion?.mark) return;
    this.session.decide({ action: "pick", points: [opinion.mark.name], raters: [opinion.rater.id] });
  }

  private drop(number: number): void {
    const rater = this.editable?.data.raters[number];
    if (rater) this.editable?.toggleDropped(rater);
  }

  private decisionActions(): Record<string, Action> {
    const { session, returning } = this;
    return {
      ...nudgeActions(this.viewport, (by) => this.editable?.nudge(by)),
      accept: (event) => this.confirm(event),
      "accept-all": (event) => {
        const comparison = this.seen(event.timeStamp);
        if (comparison && !comparison.proposal) this.accept(comparison, comparison.undecided);
      },
      occluded: () => this.editable?.toggleOccluded(),
      absent: () => this.editable?.proposeAbsent(),
      cancel: () => {
        this.editable?.propose(null);
        this.viewport.magnify(null);
      },
      reopen: () => button("reopen").hidden || session.reopen(),
      "take-back": () => (this.overlay.regions?.canUndo ? this.overlay.regions.undo() : session.takeBack()),
      "send-back": async () => {
        const request = this.editable && (await returning.ask(this.editable));
        if (request) session.sendBack(request, () => returning.clear());
      },
    };
  }

  private routeActions(): Record<string, Action> {
    const { session } = this;
    const step = (by: number) => () => this.editable && session.choose(this.editable.neighbour(by));
    return {
      previous: step(-1),
      next: step(1),
      "next-image": () => session.nextImage(),
      reload: () => session.load(),
      revisit: () => session.revisit(),
      names: () => session.toggleNames(),
      help: () => ask(find("#help-dialog")),
    };
  }

  private viewActions(): Record<string, Action> {
    const { viewport, gestures, overlay, session } = this;
    return {
      ...zoomActions(viewport),
      ...loupeActions(viewport),
      marks: () => viewport.frameOn(session.comparison && surroundings(session.comparison)),
      fit: () => {
        const box = session.comparison?.data.box;
        viewport.frameOn(box ? toRect(box) : null);
      },
      rotate: () => viewport.rotate(),
      pan: () => {
        gestures.tool = gestures.tool === overlay ? panTool : overlay;
        setPressed("pan", gestures.tool === panTool);
        this.stage.style.cursor = gestures.tool.hover(null);
      },
      others: () => {
        overlay.showsOthers = !overlay.showsOthers;
        setPressed("others", overlay.showsOthers);
        viewport.redraw();
      },
    };
  }
}
