import type { Photo } from "../canvas/photo";
import type { Config, Scheme, Task } from "./api";
import { merge } from "./drafts";
import { Follower } from "./follow";
import { Loader } from "./loader";
import { type Letter, type Obstacle, Outbox, obstacleOf } from "./outbox";
import { AHEAD, Queue } from "./queue";
import { type Change, Sheet } from "./sheet";
import { BATCH, canSweep, Sweep } from "./sweep";

/** Why no image is on show. */
export type Pause = "loading" | "empty" | "stopped" | "practice" | "failed" | Obstacle;

export interface Screen {
  /** A sheet for a scheme that has regions. The first one loads their tools. */
  sheetWithRegions(task: Task, scheme: Scheme): Promise<Sheet>;
  show(sheet: Sheet, photo: Photo): void;
  pause(why: Pause, detail?: string): void;
  /** The open sheet has taken in edits from another tab or device. */
  showMerged(): void;
  /** The points that follow from landmarks could not be had. */
  showNotFollowed(): void;
  render(): void;
}

const LOOK_AGAIN_MS = { empty: 60_000, blocked: 4000, behind: 500 };

/** Which task is open and which comes next, and what becomes of the work on it. */
export class Session {
  readonly outbox: Outbox;
  readonly queue: Queue;
  /** Set even while its photo is loading or broken, so that it can be skipped. */
  task: Task | null = null;
  sheet: Sheet | null = null;
  sweep: Sweep | null = null;
  private readonly loader: Loader;
  /** Sheets outlive a visit, so that undo still works on returning to an image. */
  private readonly sheets = new WeakMap<Task, Sheet>();
  private readonly followers = new WeakMap<Task, Follower>();
  /** Counts changes of image, so that a slow load cannot overtake a later one. */
  private turn = 0;
  private timer = 0;
  /** The practice task whose feedback opens once the server has the submit. */
  private practised: Task | null = null;

  constructor(
    config: Config,
    private readonly screen: Screen,
  ) {
    this.outbox = new Outbox(config);
    this.queue = new Queue(config.project, this.outbox);
    this.loader = new Loader(config.project);
    this.outbox.onFinishedElsewhere = (task) => {
      this.forget(task);
      if (task.id === this.task?.id && !this.sheet?.edits) this.open();
    };
    this.outbox.onDraft = () => this.catchUp();
    addEventListener("focus", () => this.lookAgain());
    addEventListener("online", () => this.task && this.followers.get(this.task)?.update());
  }

  /** Whether the open image is a stop of the one-point mode. */
  get isSweeping(): boolean {
    return this.task !== null && this.sweep?.stop?.task === this.task;
  }

  get canUndo(): boolean {
    return Boolean(this.sheet?.edits || (this.isSweeping && this.sweep?.canGoBack));
  }

  start(): void {
    const unsent = this.outbox.finished.find(
      ({ kind, task, refusal }) => kind === "submit" && task.feedback_url && !refusal,
    );
    if (unsent) this.awaitFeedback(unsent.task);
    else if (history.state?.isSweeping) this.resumeSweep();
    else this.open();
  }

  /** Open a task: by default the next in line. `prepare` sees its sheet before the rater does. */
  async open(wanted?: Task, prepare?: (sheet: Sheet) => void): Promise<void> {
    const turn = ++this.turn;
    this.leave();
    try {
      const task = wanted ?? this.next() ?? (await this.queue.refill().then(() => this.next()));
      if (turn !== this.turn) return;
      if (!task) return this.wait(this.queue.stopped ? "stopped" : "empty", this.queue.stopped);
      this.task = task;
      const [scheme, photo] = await this.loader.load(task);
      task.draft = this.outbox.draftOf(task);
      const sheet =
        this.sheets.get(task) ??
        (scheme.regions.length ? await this.screen.sheetWithRegions(task, scheme) : new Sheet(task, scheme));
      if (turn === this.turn) this.enter(sheet, photo, prepare);
    } catch (error) {
      if (turn === this.turn) this.wait(obstacleOf(error) ?? "failed", (error as Error).message);
    }
  }

  submit(sheet: Sheet): void {
    this.outbox.post(sheet.task, { kind: "submit", body: sheet.toWork() });
    this.queue.noteSubmits();
    this.forget(sheet.task);
    if (sheet.task.feedback_url) {
      this.awaitFeedback(sheet.task);
      return;
    }
    if (!sheet.task.revision) this.queue.done++;
    this.open();
  }

  /** Go to the feedback once a practice submit is stored, or on with the work if it was refused. */
  followPractice(): void {
    const task = this.practised;
    if (!task?.feedback_url) return;
    const letter = this.outbox.finished.find((letter) => letter.task.id === task.id);
    if (letter && !letter.refusal) return;
    this.practised = null;
    if (letter) this.open();
    else location.replace(task.feedback_url);
  }

  skip(task: Task, reason: string): void {
    this.outbox.post(task, { kind: "skip", body: { reason } });
    this.forget(task);
    this.open();
  }

  /** Leave a correction that changes nothing. Refused work that it was opened from is settled with it. */
  leaveAsItIs(task: Task): void {
    for (const letter of this.outbox.finished) {
      if (letter.task.id === task.id && letter.refusal) this.outbox.discard(letter);
    }
    this.open();
  }

  /** Open refused work on the task as it stands now: as a correction, if the server holds another submit. */
  async reopen({ task, kind, body }: Letter): Promise<void> {
    const stored = (await this.queue.recent()).find(({ id }) => id === task.id);
    await this.refill();
    const { box, side, draft } = stored ?? this.queue.offered.find(({ id }) => id === task.id) ?? task;
    await this.open({ ...(stored ?? task), box, side, draft: merge(draft, kind === "skip" ? null : body) });
  }

  undo(): void {
    const { sheet, sweep } = this;
    if (!sheet) return;
    if (this.isSweeping && sweep?.canGoBack && !sweep.hasEdited(sheet)) {
      const editsBefore = sweep.back();
      this.open(undefined, (earlier) => earlier.edits > editsBefore && earlier.undo());
    } else sheet.undo();
  }

  /** Lease a batch and take the current point across it. With no connection, the tasks at hand do. */
  async startSweep(): Promise<void> {
    await this.queue.refill(BATCH).catch(() => {});
    const { sheet } = this;
    if (sheet) this.planSweep(sheet)?.arrive(sheet);
    this.prepareAhead();
  }

  stopSweep(): void {
    this.sweep = null;
    history.replaceState(null, "");
    this.screen.render();
  }

  advanceSweep(): void {
    this.sweep?.advance();
    this.open();
  }

  private planSweep(sheet: Sheet): Sweep | null {
    if (!canSweep(sheet.task)) return null;
    for (const task of this.queue.tasks) task.draft = this.outbox.draftOf(task);
    this.sweep = new Sweep(sheet, this.queue.tasks);
    history.replaceState({ isSweeping: true }, "");
    return this.sweep;
  }

  /** After a reload, go on at the first point that some image of the batch lacks. */
  private async resumeSweep(): Promise<void> {
    await this.queue.refill(BATCH).catch(() => {});
    await this.open();
    const sweep = this.sheet && this.planSweep(this.sheet);
    sweep?.seek(0);
    if (sweep) this.open();
  }

  private catchUp(): void {
    this.sheet?.absorb(this.outbox.draftOf(this.sheet.task));
  }

  /** Ask the server again for the tasks at hand. A failure shows when they run out. */
  private async refill(): Promise<void> {
    await this.queue.refill(Math.max(AHEAD, this.sweep?.batch.length ?? 0)).catch(() => {});
  }

  private async lookAgain(): Promise<void> {
    if (!this.sheet) return;
    await this.refill();
    this.catchUp();
    this.prepareAhead();
    this.screen.render();
  }

  private next(): Task | undefined {
    return this.sweep?.stop?.task ?? this.sweep?.batch[0] ?? this.queue.tasks[0];
  }

  private awaitFeedback(task: Task): void {
    this.leave();
    this.practised = task;
    this.screen.pause("practice");
  }

  private leave(): void {
    clearTimeout(this.timer);
    this.practised = null;
    this.task = null;
    this.sheet = null;
    this.screen.pause("loading");
  }

  private wait(why: Pause, detail?: string): void {
    this.screen.pause(why, detail);
    // It can still be skipped, and otherwise comes back if the server offers it again.
    if (why === "failed" && this.task) this.forget(this.task);
    if (why === "failed") return;
    const delay = why === "empty" || why === "stopped" ? LOOK_AGAIN_MS.empty : LOOK_AGAIN_MS.blocked;
    this.timer = setTimeout(() => this.open(), delay);
  }

  private enter(sheet: Sheet, photo: Photo, prepare?: (sheet: Sheet) => void): void {
    this.sheets.set(sheet.task, sheet);
    if (sheet.anchors.length && !this.followers.has(sheet.task)) {
      this.followers.set(sheet.task, new Follower(sheet, () => this.screen.showNotFollowed()));
    }
    sheet.onChange = (change) => this.onChange(sheet, change);
    sheet.absorb(sheet.task.draft);
    sheet.clock.resume();
    prepare?.(sheet);
    if (this.isSweeping) this.sweep?.arrive(sheet);
    this.sheet = sheet;
    this.screen.show(sheet, photo);
    this.followers.get(sheet.task)?.update();
    // After the paint, which must not wait for the downloads and decoding of later images.
    requestAnimationFrame(() => setTimeout(() => this.topUp()));
  }

  private onChange(sheet: Sheet, change: Change): void {
    if (change === "merged") sheet.task.draft = sheet.toDraft();
    else if (change !== "chosen") {
      const body = sheet.toWork();
      sheet.task.draft = body;
      this.outbox.post(sheet.task, { kind: "draft", body });
    }
    if (change !== "chosen") this.followers.get(sheet.task)?.update();
    if (sheet !== this.sheet) return;
    const stop = this.isSweeping ? this.sweep?.stop : null;
    if (stop && change === "decided") {
      this.advanceSweep();
      return;
    }
    if (change === "merged") this.screen.showMerged();
    if (stop && change === "merged") sheet.choose(stop.point);
    else if (stop) stop.point = sheet.current;
    this.screen.render();
  }

  private async topUp(): Promise<void> {
    this.prepareAhead();
    if (this.sweep?.batch.length) return;
    await (this.sweep ? this.startSweep() : this.lookAgain());
    // The image that was just submitted may be the one to carry points over from.
    if (this.queue.isBehind && this.task?.carry?.offered === false) {
      setTimeout(() => this.lookAgain(), LOOK_AGAIN_MS.behind);
    }
  }

  private prepareAhead(): void {
    const { task } = this;
    const upcoming = [...(this.sweep?.upcoming ?? []), ...this.queue.tasks];
    if (task) this.loader.prepare([...new Set([task, ...upcoming])]);
  }

  private forget(task: Task): void {
    this.followers.get(task)?.stop();
    this.followers.delete(task);
    this.queue.remove(task);
    this.sweep?.remove(task);
  }
}
