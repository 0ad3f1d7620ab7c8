import type { Vec } from "../canvas/geometry";
import type { Viewport } from "../canvas/viewport";
import type { Host } from "./host";

export interface LayerSource {
  kind: string;
  url: string;
}

/** All of the layers that a page always holds. The rest is fetched with the first image that has any. */
export class Layers {
  private host: Host | null = null;
  private sources: LayerSource[] = [];
  private selected: Vec | null = null;

  constructor(private readonly viewport: Viewport) {}

  async show(sources: LayerSource[] = []): Promise<void> {
    this.sources = sources;
    if (!this.host && sources.length) {
      // Without a connection, the photo alone is still usable.
      const loaded = await import("./host").catch(() => null);
      this.host ??= loaded && new loaded.Host(this.viewport);
    }
    this.host?.show(this.sources);
    this.select(this.selected);
  }

  /** The point whose value is read out while no pointer hovers, as on a tablet. */
  select(at: Vec | null | undefined): void {
    this.selected = at ?? null;
    this.host?.select(this.selected);
  }
}
