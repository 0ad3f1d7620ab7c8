import { HttpError } from "../lib/http";
import type { Size } from "./geometry";
import type { Scene } from "./surface";

export interface PhotoSource extends Size {
  preview_url: string;
  full_url: string;
  /** Measured values that lie over it. Absent for a plain photo. */
  layers?: { kind: string; url: string }[];
}

/** How far a preview may be enlarged before it looks soft. */
const STRETCH = 1.2;
/**
 * Smoothing works in sixteenths of a pixel and so shifts the picture a little. From this many device
 * pixels per pixel on, that would show, and pixels are drawn as squares instead.
 */
export const SQUARES_FROM = 8;
const RETRY_MS = 10_000;

export async function download(url: string, signal?: AbortSignal): Promise<Blob> {
  const response = await fetch(url, { signal });
  // A page's view answers an expired log-in by leading to the log-in form.
  const isLogIn = response.redirected && response.headers.get("Content-Type")?.startsWith("text/html");
  if (response.ok && !isLogIn) return response.blob();
  throw new HttpError(gettext("This photo could not be loaded."), isLogIn ? 401 : response.status);
}

/** An image on show: its preview at once, and its full resolution when asked for. */
export class Photo {
  private full: ImageBitmap | null = null;
  private loading: AbortController | null = null;

  constructor(
    readonly size: PhotoSource,
    private readonly preview: ImageBitmap,
  ) {}

  get isComplete(): boolean {
    return this.full !== null || this.preview.width >= this.size.width;
  }

  outgrowsPreview({ view, ratio }: Scene): boolean {
    return view.scale * ratio * this.size.width > this.preview.width * STRETCH;
  }

  /** Resolves to whether there is something new to draw. After a failure the preview stays. */
  async loadFull(): Promise<boolean> {
    if (this.isComplete || this.loading) return false;
    this.loading = new AbortController();
    const { signal } = this.loading;
    try {
      this.full = await createImageBitmap(await download(this.size.full_url, signal));
    } catch {
      setTimeout(() => {
        this.loading = null;
      }, RETRY_MS);
    }
    if (signal.aborted) this.close();
    return this.full !== null;
  }

  draw(scene: Scene): void {
    const { context, view, ratio, inLoupe } = scene;
    const bitmap = this.full && this.outgrowsPreview(scene) ? this.full : this.preview;
    context.save();
    context.imageSmoothingEnabled = inLoupe || view.scale * ratio < SQUARES_FROM;
    context.transform(...view.matrix);
    context.drawImage(bitmap, 0, 0, this.size.width, this.size.height);
    context.restore();
  }

  /** Frees the full image. The preview belongs to whoever loaded it. */
  close(): void {
    this.loading?.abort();
    this.full?.close();
    this.full = null;
  }
}
