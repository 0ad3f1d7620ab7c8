import { HttpError } from "../lib/http";
import { type Config, call, type Draft, type Task, type Work } from "./api";
import { merge } from "./drafts";
import { Store } from "./store";
import { joined, parted } from "./wire";

type Content = { kind: "draft" | "submit"; body: Work } | { kind: "skip"; body: { reason: string } };

export type Letter = Content & {
  key: string;
  /** Kept whole, so that a refused letter can be opened again. */
  task: Task;
  written: number;
  /** Why the server will not take it. */
  refusal?: string;
};

/** Why nothing gets through at present. */
export type Obstacle = "offline" | "login" | "server";

const DRAFT_DELAY_MS = 700;
/** A browser refuses a larger request that is to outlive its page. */
const KEEPALIVE_BYTES = 60_000;
const RETRY_MS = { first: 1000, longest: 15_000 };

/** Null for a refusal, which trying again will not mend. */
export function obstacleOf(error: unknown): Obstacle | null {
  if (!(error instanceof HttpError)) return "offline";
  if (error.status === 401) return "login";
  return error.status >= 500 || [408, 429].includes(error.status) ? "server" : null;
}

export function countImages(letters: Letter[]): number {
  return new Set(letters.map((letter) => letter.task.id)).size;
}

const draftKey = ({ id, revision }: Task) => `${id} ${revision}`;

/**
 * Drafts, submits and skips on their way to the server.
 *
 * Each is written to the browser's storage first and leaves it only once the server has answered. The
 * server stores a repeated submit once, so any tab may send any letter, any number of times.
 */
export class Outbox {
  onChange: () => void = () => {};
  onFinishedElsewhere: (task: Task) => void = () => {};
  /** Another tab or device may have added to a draft. */
  onDraft: () => void = () => {};
  obstacle: Obstacle | null = null;
  /** What the server last said of a full disk or a lost database. */
  trouble = "";
  private readonly store: Store<Letter>;
  /** The newest draft of each task, even once sent: an answer already under way may hold an older one. */
  private readonly drafts = new Map<string, Draft | null>();
  private isSending = false;
  private timer = 0;
  private dueAt = Infinity;
  private delay = RETRY_MS.first;

  constructor({ user, project }: Pick<Config, "user" | "project">) {
    this.store = new Store(`acumark:outbox:${user}:${project}:`);
    for (const letter of this.letters) this.remember(letter);
    this.store.watch((letter) => this.hear(letter));
    for (const event of ["online", "focus"]) addEventListener(event, () => this.send());
    addEventListener("pagehide", () => this.send());
    addEventListener("beforeunload", (event) => this.store.isDurable || event.preventDefault());
  }

  /** Oldest first. */
  get letters(): Letter[] {
    return [...this.store.all().values()].sort((a, b) => a.written - b.written);
  }

  /** The submits and skips, waiting or refused. */
  get finished(): Letter[] {
    return this.letters.filter((letter) => letter.kind !== "draft");
  }

  /** How many images have work that the server lacks. */
  get unsent(): number {
    return countImages(this.letters);
  }

  get isDurable(): boolean {
    return this.store.isDurable;
  }

  draftOf(task: Task): Draft | null {
    return merge(task.draft, this.drafts.get(draftKey(task)) ?? null);
  }

  post(task: Task, content: Content): void {
    const { letters } = this;
    const isDraft = content.kind === "draft";
    const written = Math.max(Date.now(), (letters.at(-1)?.written ?? 0) + 1);
    const key = isDraft ? task.id : `${task.id}:${written}`;
    const letter = { ...content, key, task: { ...task, draft: null }, written };
    this.store.set(key, letter);
    this.remember(letter);
    const outdated = letters.filter(
      (old) => old.task.id === task.id && (old.kind === "draft" || old.refusal),
    );
    if (!isDraft) for (const old of outdated) this.store.delete(old.key);
    this.sendIn(isDraft ? DRAFT_DELAY_MS : 0);
    this.onChange();
  }

  discard(letter: Letter): void {
    this.store.delete(letter.key);
    this.onChange();
  }

  /** Send everything now, including what was refused: its cause may have gone. */
  retry(): void {
    for (const { refusal, ...letter } of this.letters) if (refusal) this.store.set(letter.key, letter);
    this.onChange();
    this.send();
  }

  private remember(letter: Letter): void {
    if (letter.kind === "draft") this.learn(letter.task, letter.body);
    else this.drafts.delete(draftKey(letter.task));
  }

  private learn(task: Task, draft: Draft): void {
    this.drafts.set(draftKey(task), merge(this.drafts.get(draftKey(task)) ?? null, draft));
  }

  private hear(letter: Letter | null): void {
    if (letter) this.remember(letter);
    if (letter?.kind === "draft") this.onDraft();
    else if (letter) this.onFinishedElsewhere(letter.task);
    // That tab may close before it has sent this.
    if (letter) this.sendIn(RETRY_MS.longest);
    this.onChange();
  }

  private get waiting(): Letter[] {
    return this.letters.filter((letter) => !letter.refusal);
  }

  /** Or sooner, if that is planned already. */
  private sendIn(delay: number): void {
    if (this.dueAt <= performance.now() + delay) return;
    clearTimeout(this.timer);
    this.dueAt = performance.now() + delay;
    this.timer = setTimeout(() => {
      this.dueAt = Infinity;
      this.send();
    }, delay);
  }

  private async send(): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    this.trouble = "";
    this.obstacle = await this.sendWaiting();
    this.isSending = false;
    const { waiting, obstacle } = this;
    const pause = waiting.every((letter) => letter.kind === "draft") ? DRAFT_DELAY_MS : 0;
    if (waiting.length) this.sendIn(obstacle ? this.delay : pause);
    this.delay = obstacle ? Math.min(this.delay * 2, RETRY_MS.longest) : RETRY_MS.first;
    this.onChange();
  }

  /** One task's letters go in order, but a task that the server chokes on holds up no other. */
  private async sendWaiting(): Promise<Obstacle | null> {
    const stuck = new Set<string>();
    for (const letter of this.waiting) {
      if (stuck.has(letter.task.id) || !this.holds(letter)) continue;
      const obstacle = await this.deliver(letter);
      if (obstacle === "server") stuck.add(letter.task.id);
      else if (obstacle) return obstacle;
    }
    return stuck.size ? "server" : null;
  }

  private async deliver(letter: Letter): Promise<Obstacle | null> {
    const { task, kind } = letter;
    const body = letter.kind === "skip" ? letter.body : parted(letter.body);
    const method = kind === "draft" ? "PUT" : "POST";
    try {
      const merged = await call<Draft | undefined>(
        method,
        `tasks/${task.id}/${kind}/`,
        body,
        document.hidden && JSON.stringify(body).length < KEEPALIVE_BYTES,
      );
      if (this.holds(letter)) this.store.delete(letter.key);
      if (kind === "draft" && merged) {
        this.learn(task, joined(merged));
        this.onDraft();
      }
    } catch (error) {
      if (error instanceof HttpError && [503, 507].includes(error.status)) this.trouble = error.message;
      if (obstacleOf(error)) return obstacleOf(error);
      if (this.holds(letter)) this.store.set(letter.key, { ...letter, refusal: (error as Error).message });
    }
    return null;
  }

  /** False once a letter has been replaced, or sent by another tab. */
  private holds(letter: Letter): boolean {
    return this.store.all().get(letter.key)?.written === letter.written;
  }
}
