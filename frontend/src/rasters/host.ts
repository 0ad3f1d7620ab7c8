import "./layers.css";
import { isInside, type Vec } from "../canvas/geometry";
import type { Viewport } from "../canvas/viewport";
import { element } from "../lib/dom";
import { watchDrags } from "./dragging";
import { Layer } from "./layer";
import type { LayerSource } from "./layers";

/** Draws an image's layers on its photo, and keeps their rows of controls above it. */
export class Host {
  private readonly bar = element("div", { className: "layers" });
  private readonly layers = new Map<string, Layer>();
  private sources: LayerSource[] = [];
  /** On the stage, so that it stays true while the photo moves under it. */
  private pointer: Vec | null = null;
  private selected: Vec | null = null;

  constructor(private readonly viewport: Viewport) {
    const { stage } = viewport;
    stage.parentElement?.querySelector(".banners")?.append(this.bar);
    viewport.underlays.push((scene) => {
      const { photo } = viewport;
      if (photo) for (const layer of this.layers.values()) layer.paint(scene, photo.size);
      if (!scene.inLoupe) this.read();
    });
    stage.addEventListener("pointermove", (event) => this.hover(viewport.locate(event)));
    stage.addEventListener("pointerleave", () => this.hover(null));
    watchDrags(stage, () => [...this.layers.values()].flatMap((layer) => layer.beginDrag() ?? [])[0]);
    // The page's keys work again as soon as a slider is let go.
    this.bar.addEventListener("pointerup", ({ target }) => {
      if ((target as Element).matches("[type=range]")) setTimeout(() => stage.focus());
    });
  }

  show(sources: LayerSource[]): void {
    if (sources === this.sources) return;
    this.sources = sources;
    for (const layer of this.layers.values()) layer.close();
    for (const { kind, url } of sources) this.layer(kind).open(url);
    this.viewport.repaint();
  }

  select(at: Vec | null): void {
    this.selected = at;
    this.read();
  }

  private layer(kind: string): Layer {
    let layer = this.layers.get(kind);
    if (!layer) {
      layer = new Layer(kind, () => this.viewport.repaint());
      this.layers.set(kind, layer);
      this.bar.append(layer.row);
    }
    return layer;
  }

  private hover(pointer: Vec | null): void {
    this.pointer = pointer;
    this.read();
  }

  private read(): void {
    const { photo, view } = this.viewport;
    if (!photo) return;
    const under = this.pointer && view.toImage(this.pointer);
    const hovered = under && isInside(under, photo.size) ? under : null;
    for (const layer of this.layers.values()) layer.read(hovered ?? this.selected, photo.size, !hovered);
  }
}
