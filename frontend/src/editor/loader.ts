import { download, Photo, type PhotoSource } from "../canvas/photo";
import { HttpError } from "../lib/http";
import { call, type Scheme, TIMEOUT_MS } from "./api";
import { joinedScheme } from "./wire";

/** A task, or a case under review. */
type Task = PhotoSource & { scheme: number };

/** A decoded preview takes 8 MB, so only the next few are held that way. */
const DECODED = 4;

/** The value for a key, made once. A failure is forgotten, so the next call tries again. */
function once<K, V>(cache: Map<K, Promise<V>>, key: K, make: () => Promise<V>): Promise<V> {
  let value = cache.get(key);
  if (!value) {
    value = make();
    cache.set(key, value);
    value.catch(() => cache.delete(key));
  }
  return value;
}

/** A browser does not ask twice for a module that it failed to get. */
export function regionsFailed(): never {
  throw new HttpError(gettext("The tools for regions could not be loaded. Reload the page."), 404);
}

/** Fetches and decodes what tasks need, ahead of their turn. */
export class Loader {
  private readonly schemes = new Map<number, Promise<Scheme>>();
  private readonly files = new Map<string, Promise<Blob>>();
  private readonly bitmaps = new Map<string, Promise<ImageBitmap>>();

  constructor(private readonly project: string) {}

  async load(task: Task): Promise<[Scheme, Photo]> {
    const [scheme, preview] = await Promise.all([this.scheme(task), this.bitmap(task.preview_url)]);
    return [scheme, new Photo(task, preview)];
  }

  /** Get these tasks ready, soonest first, and let go of all others. The first is the one on show. */
  prepare(tasks: Task[]): void {
    const urls = tasks.map((task) => task.preview_url);
    const soon = urls.slice(0, DECODED);
    for (const url of this.files.keys()) if (!urls.includes(url)) this.files.delete(url);
    for (const [url, bitmap] of this.bitmaps) {
      if (soon.includes(url)) continue;
      this.bitmaps.delete(url);
      Promise.allSettled([bitmap.then((decoded) => decoded.close())]);
    }
    for (const task of tasks) this.scheme(task);
    for (const url of soon) this.bitmap(url);
    for (const url of urls) this.file(url);
  }

  private scheme({ scheme }: Task): Promise<Scheme> {
    const path = `projects/${this.project}/schemes/${scheme}/`;
    return once(this.schemes, scheme, () => call<Scheme>("GET", path).then(joinedScheme));
  }

  private file(url: string): Promise<Blob> {
    return once(this.files, url, () => download(url, AbortSignal.timeout(TIMEOUT_MS)));
  }

  private bitmap(url: string): Promise<ImageBitmap> {
    return once(this.bitmaps, url, async () =>
      createImageBitmap(await this.file(url)).catch(() => {
        this.files.delete(url);
        throw new HttpError(gettext("This photo could not be loaded."), 415);
      }),
    );
  }
}
