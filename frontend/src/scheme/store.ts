import { request } from "../lib/http";
import {
  type Change,
  type Draft,
  EMPTY,
  has,
  namesOf,
  type Place,
  type Point,
  updatePoint,
  type Wording,
} from "./draft";

export interface Preview {
  scheme: Draft;
  wording: Wording[];
  yaml: string;
}

export interface Config {
  slug: string;
  urls: Record<"schemes" | "preview" | "catalogue" | "names", string>;
  version: number;
  preview: Preview | null;
  mayHaveAnnotations: boolean;
  pictures: Record<string, { url: string; places: Record<string, Place> }>;
  detectorLandmarks: Record<string, string[]>;
  maxPictureBytes: number;
  toleranceRange: [number, number];
}

interface EditOptions {
  /** A run of edits to one field, such as typing, is undone as one. */
  field?: string;
  news?: string;
  select?: string;
}

const UNDO_STEPS = 200;

function withWording(draft: Draft, { scheme, wording }: Preview): Draft {
  const byName = new Map(namesOf(scheme).map((name, index) => [name, wording[index]]));
  return { ...draft, points: draft.points.map((point) => ({ ...point, wording: byName.get(point.name) })) };
}

/** The draft, its history and the selected point. Every part of the page draws itself from these. */
export class Store {
  draft: Draft;
  /** What the last edit did, where that is not plain to see. */
  news = "";
  /** Settles once the edits that the server is checking have been applied or refused. */
  checking: Promise<unknown> = Promise.resolve();
  private selected = "";
  private lastField = "";
  private readonly history: { draft: Draft; selected: string }[] = [];
  private readonly painters: (() => void)[] = [];

  constructor(readonly config: Config) {
    this.draft = config.preview ? withWording(config.preview.scheme, config.preview) : EMPTY;
  }

  get point(): Point | undefined {
    return this.draft.points[this.index];
  }

  get index(): number {
    return Math.max(namesOf(this.draft).indexOf(this.selected), 0);
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  onRender(paint: () => void): void {
    this.painters.push(paint);
  }

  render(): void {
    for (const paint of this.painters) paint();
  }

  select(name: string): void {
    this.selected = name;
    this.render();
  }

  say(news: string): void {
    this.news = news;
    this.render();
  }

  edit(change: Change, { field = "", news = "", select = this.point?.name ?? "" }: EditOptions = {}): void {
    if (!field || field !== this.lastField) this.history.push({ draft: this.draft, selected: this.selected });
    if (this.history.length > UNDO_STEPS) this.history.shift();
    const { index } = this;
    [this.draft, this.lastField] = [change(this.draft), field];
    // A point that was renamed or removed leaves the selection at its place in the list.
    const names = namesOf(this.draft);
    this.selected = names.includes(select) ? select : (names[index] ?? names.at(-1) ?? "");
    this.say(news);
  }

  editPoint(fields: Partial<Point>, isRun = false): void {
    const name = this.point?.name ?? "";
    const field = isRun ? `${Object.keys(fields)} of ${name}` : "";
    this.edit((draft) => updatePoint(draft, name, fields), { field });
  }

  undo(): void {
    Object.assign(this, this.history.pop(), { lastField: "" });
    this.say("");
  }

  /** An edit to names or pairs. The server holds their rules and their wording, so it is asked first. */
  editChecked(change: Change, options?: EditOptions): Promise<void> {
    const done = this.checking.then(async () => {
      const { points, regions, pairs } = change(this.draft);
      const scheme = {
        points: points.map(({ name, landmark }) => ({ name, landmark })),
        regions: regions.map(({ name }) => name),
        pairs,
      };
      const preview = await this.preview({ scheme });
      this.edit((draft) => withWording(change(draft), preview), options);
    });
    this.checking = done.catch(() => {});
    return done;
  }

  /** Resolves to the number of points that were new. */
  async add(names: string[]): Promise<number> {
    await this.checking;
    const fresh = [...new Set(names)].filter((name) => !has(this.draft, name));
    const count = fresh.length;
    if (!count) return 0;
    const news = ngettext("%(count)s point added.", "%(count)s points added.", count);
    await this.editChecked(
      (draft) => ({ ...draft, points: [...draft.points, ...fresh.map((name) => this.newPoint(name))] }),
      { news: interpolate(news, { count }, true), select: fresh.at(-1) },
    );
    return count;
  }

  /** Replace the draft by a built-in scheme, a file or a stored version. */
  async load(source: object): Promise<void> {
    const preview = await this.preview(source);
    const news = gettext("Loaded. Look it over, then save.");
    this.edit(() => withWording(preview.scheme, preview), { news, select: preview.scheme.points[0]?.name });
  }

  preview(source: object): Promise<Preview> {
    return request("POST", this.config.urls.preview, source);
  }

  /** A drawing of one limb serves for both sides. */
  builtinPlace(picture: string | null, name: string): Place | null {
    const places = new Map(Object.entries(this.config.pictures[picture ?? ""]?.places ?? {}));
    return places.get(name) ?? places.get(name.replace(/_[LR]$/, "")) ?? null;
  }

  private newPoint(name: string): Point {
    const reference = this.builtinPlace(this.draft.picture, name);
    return { name, landmark: false, hint: {}, tolerance_mm: null, reference };
  }
}
