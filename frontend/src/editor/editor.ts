import { button, loupeActions, nudgeActions, setPressed, setText, zoomActions } from "../canvas/controls";
import { toRect } from "../canvas/geometry";
import type { Photo } from "../canvas/photo";
import { Viewport } from "../canvas/viewport";
import { find } from "../lib/dom";
import { Layers } from "../rasters/layers";
import { ABSENT, type Config, OCCLUDED, type Scheme, type Task, VISIBLE } from "./api";
import { askSkipReason, askToStandBy, chooseRecent, confirmSubmit, editComment } from "./dialogs";
import { isCorrection, isUnsubmitted } from "./drafts";
import { type Action, bindActions, GLANCE_MS } from "./keys";
import { bindLanguage } from "./language";
import { regionsFailed } from "./loader";
import { ask, showPause, toast } from "./messages";
import { Panel } from "./panel";
import { type Pause, type Screen, Session } from "./session";
import type { Sheet } from "./sheet";
import { SaveStatus } from "./status";
import { canSweep } from "./sweep";
import { TOOLS, Tools } from "./tools";
import { listNames, prompt, sideName } from "./words";

/** Joins the session to the page. */
export class Editor implements Screen {
  private readonly root = find("#editor");
  private readonly stage = find("#stage");
  private readonly viewport = new Viewport(this.stage);
  private readonly layers = new Layers(this.viewport);
  private readonly panel = new Panel((index) => this.choose(index));
  private readonly session: Session;
  private readonly tools: Tools;
  private readonly status: SaveStatus;
  private shown: { task: Task; time: number; edits: number } | null = null;
  /** The sheet whose doubtful points the rater has begun to go through. */
  private visited: Sheet | null = null;

  constructor(config: Config) {
    this.session = new Session(config, this);
    this.tools = new Tools(this.viewport, config, () => this.render());
    this.status = new SaveStatus(this.session.outbox, async (letter) => {
      if (await this.mayLeave()) this.session.reopen(letter);
    });
    this.session.outbox.onChange = () => {
      this.status.render(this.isUnsubmitted);
      this.session.followPractice();
    };
    bindActions({ ...this.pointActions(), ...this.viewActions(), ...this.taskActions() });
    bindLanguage();
    addEventListener("beforeunload", (event) => this.isUnsubmitted && event.preventDefault());
  }

  start(): void {
    this.session.start();
    this.session.outbox.retry();
    this.stage.focus();
  }

  async sheetWithRegions(task: Task, scheme: Scheme): Promise<Sheet> {
    const { Drawing } = await import("../regions/drawing").catch(regionsFailed);
    this.tools.place.regions ??= new Drawing(this.viewport);
    return this.tools.place.regions.newSheet(task, scheme);
  }

  show(sheet: Sheet, photo: Photo): void {
    const { task } = sheet;
    const before = this.shown?.task;
    // Photos of one series are framed alike, so the zoom on a point suits the next photo too.
    const isAlike = before?.width === task.width && before.height === task.height && !before.box && !task.box;
    this.viewport.show(photo, task.box && toRect(task.box), this.session.isSweeping && isAlike);
    this.layers.show(task.layers);
    this.shown = { task, time: performance.now(), edits: sheet.edits };
    this.root.dataset.state = "ready";
    this.stage.dataset.task = task.id;
    this.tools.setSheet(sheet);
    // Here a tap turns the page, so a second one would land on an image that nobody has seen.
    if (this.session.sweep) this.tools.gestures.settle(false);
    showPause(null);
    this.showRequest(sheet);
    this.render();
    setTimeout(() => this.renderButtons(), GLANCE_MS + 5);
  }

  pause(why: Pause, detail = ""): void {
    this.root.dataset.state = why;
    delete this.stage.dataset.task;
    this.viewport.show(null, null, true);
    if (why !== "loading") this.layers.show();
    this.tools.setSheet(null);
    // While trying again, the reason for the wait stays in view.
    if (why !== "loading") showPause(why);
    this.showRequest(null);
    setText(find(why === "stopped" ? "#stopped" : "#failure"), detail);
    this.render();
  }

  showMerged(): void {
    this.tools.gestures.settle(true);
    toast(gettext("Your changes from another tab or device were added."));
  }

  showNotFollowed(): void {
    toast(gettext("The other points could not follow the landmarks just now. You can place them yourself."));
  }

  render(): void {
    const { sheet, task, queue, isSweeping } = this.session;
    const { regions } = this.tools.place;
    regions?.open(sheet);
    find("#practice").hidden = !task?.feedback_url;
    setText(find("#done"), interpolate(gettext("%(count)s done"), { count: queue.done }, true));
    setText(
      find("#prompt"),
      sheet ? (this.tools.prompt ?? regions?.prompt ?? prompt(sheet, isSweeping)) : "",
    );
    setText(find("#context"), this.describeContext());
    this.renderButtons();
    this.status.render(this.isUnsubmitted);
    if (sheet) this.panel.render(sheet);
    if (sheet) regions?.render();
    this.layers.select(sheet?.places[sheet.current]);
    this.viewport.redraw();
  }

  private get isUnsubmitted(): boolean {
    return this.session.sheet !== null && isUnsubmitted(this.session.sheet.task);
  }

  /** A correction counts only once it is submitted, so it is not left without a word. */
  private async mayLeave(): Promise<boolean> {
    const { sheet } = this.session;
    if (!sheet || !this.isUnsubmitted) return true;
    const answer = await ask(find("#leave-dialog"));
    if (answer === "discard") sheet.revert();
    if (answer === "submit") await this.submit(Infinity);
    return answer === "discard" || sheet !== this.session.sheet;
  }

  /** A reviewer's request stands above the photo for as long as its task is open. */
  private showRequest(sheet: Sheet | null): void {
    const request = sheet?.task.request;
    find("#request").hidden = !request;
    if (!request) return;
    const names = listNames(sheet.requested.flatMap((index) => sheet.scheme.points[index] ?? []));
    const text = gettext("A reviewer asks you to look again at %(names)s.");
    const title = names ? interpolate(text, { names }, true) : gettext("A reviewer asks you to look again.");
    setText(find("#request strong"), title);
    setText(find("#request span"), request.note);
  }

  private describeContext(): string {
    const { task, sweep, isSweeping } = this.session;
    if (!task) return "";
    const parts = [sideName(task.side)];
    if (task.request) parts.push(gettext("Sent back"));
    else if (task.revision) parts.push(gettext("Correcting earlier work"));
    else if (sweep && isSweeping) {
      const values = { number: sweep.batch.indexOf(task) + 1, total: sweep.batch.length };
      parts.push(interpolate(gettext("Image %(number)s of %(total)s"), values, true));
    } else if (sweep?.batch.includes(task)) parts.push(gettext("Last check of the batch"));
    return parts.filter(Boolean).join(" · ");
  }

  private renderButtons(): void {
    const { sheet, task, sweep, isSweeping, canUndo } = this.session;
    const isCorrecting = task !== null && isCorrection(task);
    button("undo").disabled = !canUndo;
    button("redo").disabled = !sheet?.canRedo;
    button("carry").hidden = button("carry").disabled = !sheet?.task.carry?.offered;
    button("comment").disabled = !sheet;
    button("sweep").disabled = !sweep && !(sheet && canSweep(sheet.task));
    button("skip").disabled = !task || isCorrecting;
    button("skip").hidden = isCorrecting;
    setText(button("skip"), task?.request ? gettext("Keep mine") : gettext("Skip"));
    button("leave").hidden = !isCorrecting;
    button("submit").ariaDisabled = String(!this.hasBeenSeen(performance.now()));
    const label = isSweeping ? gettext("Next image") : gettext("Submit");
    setText(find("span", button("submit")), this.tools.place.regions?.submitLabel ?? label);
    setPressed("sweep", sweep !== null);
  }

  private hasBeenSeen(time: number): boolean {
    const { sheet } = this.session;
    if (!sheet || !this.shown) return false;
    return sheet.edits !== this.shown.edits || time - this.shown.time >= GLANCE_MS;
  }

  private choose(index: number, isArmed = true): void {
    const { sheet } = this.session;
    if (!sheet) return;
    if (this.tools.active === "pan") this.tools.choose("place");
    sheet.choose(index, isArmed);
    const at = sheet.places[sheet.current];
    if (at) this.viewport.reveal(at);
    else this.tools.place.regions?.reveal();
  }

  /** Unarmed, so that a stray click does not move a point that was only looked at. */
  private visitDoubt(sheet: Sheet): void {
    const { doubtful, current } = sheet;
    const isFirstVisit = this.visited !== sheet && doubtful.includes(current);
    const next = isFirstVisit ? current : (doubtful.find((index) => index > current) ?? doubtful[0]);
    this.visited = sheet;
    if (next !== undefined) this.choose(next, false);
  }

  private async submit(time: number): Promise<void> {
    const { session } = this;
    const { sheet } = session;
    if (!sheet || !this.hasBeenSeen(time)) return;
    if (this.tools.place.regions?.holdsSubmit(session.isSweeping)) return;
    if (session.isSweeping) session.advanceSweep();
    else if (isCorrection(sheet.task) && !this.isUnsubmitted) {
      toast(gettext("Nothing was changed, so your earlier submit stands."));
      session.leaveAsItIs(sheet.task);
    } else if ((await confirmSubmit(sheet)) && sheet === session.sheet) session.submit(sheet);
  }

  private pointActions(): Record<string, Action> {
    const onSheet = (action: (sheet: Sheet) => void) => () =>
      this.session.sheet && action(this.session.sheet);
    return {
      visible: onSheet((sheet) => sheet.setVisibility(VISIBLE)),
      occluded: onSheet((sheet) => sheet.setVisibility(sheet.visibility === OCCLUDED ? VISIBLE : OCCLUDED)),
      absent: onSheet((sheet) => sheet.setVisibility(ABSENT)),
      clear: onSheet((sheet) => sheet.clear()),
      previous: onSheet((sheet) => this.choose(sheet.current - 1)),
      next: onSheet((sheet) => this.choose(sheet.current + 1)),
      doubt: onSheet((sheet) => this.visitDoubt(sheet)),
      confirm: onSheet((sheet) => {
        sheet.confirm();
        this.visitDoubt(sheet);
      }),
      undo: () => this.session.undo(),
      redo: onSheet((sheet) => sheet.redo()),
      carry: async () => (await import("./carry")).carryOver(this.session),
      comment: onSheet(editComment),
      ...nudgeActions(this.viewport, (by) => this.session.sheet?.nudge(by)),
    };
  }

  private viewActions(): Record<string, Action> {
    const { viewport, tools } = this;
    return {
      ...Object.fromEntries(TOOLS.map((name) => [name, () => tools.toggle(name)])),
      ...zoomActions(viewport),
      rotate: () => viewport.rotate(),
      labels: () => {
        tools.place.showsLabels = !tools.place.showsLabels;
        setPressed("labels", tools.place.showsLabels);
        viewport.redraw();
      },
      ...loupeActions(viewport),
    };
  }

  private taskActions(): Record<string, Action> {
    const { session } = this;
    return {
      submit: (event) => this.submit(event.timeStamp),
      skip: async () => {
        const { task } = session;
        const reason = await (task?.request ? askToStandBy(task) : askSkipReason());
        if (task && reason && task === session.task) session.skip(task, reason);
      },
      recent: async () => {
        const task = await chooseRecent(session.queue.recent());
        if (task && task.id !== session.task?.id && (await this.mayLeave())) session.open(task);
      },
      leave: async () => (await this.mayLeave()) && session.open(),
      reload: () => session.open(),
      sweep: () => (session.sweep ? session.stopSweep() : session.startSweep()),
      status: () => this.status.show(),
      help: () => ask(find("#help-dialog")),
    };
  }
}
