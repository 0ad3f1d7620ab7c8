import { setText } from "../canvas/controls";
import type { Size, Vec } from "../canvas/geometry";
import { download, SQUARES_FROM } from "../canvas/photo";
import type { Scene } from "../canvas/surface";
import { element } from "../lib/dom";
import type { Display, MakeDisplay } from "./display";
import type { Drag } from "./dragging";
import { Raster } from "./raster";

const KINDS = import.meta.glob<{ default: MakeDisplay }>("./kinds/*.ts");
const RETRY_MS = 5000;

/** One kind of layer: its row of controls, and the values of the image on show. */
export class Layer {
  readonly row = element("div", { className: "layer", role: "group" });
  private readonly title = element("strong");
  private readonly controls = element("fieldset");
  private readonly reading = element("span", { className: "layer-reading" });
  private readonly canvas = element("canvas");
  private display: Display | null = null;
  private raster: Raster | null = null;
  private loading = new AbortController();
  private isStale = true;

  constructor(
    private readonly kind: string,
    private readonly onChange: () => void,
  ) {
    this.row.dataset.kind = kind;
    this.row.append(this.title, this.controls, this.reading);
  }

  close(): void {
    this.loading.abort();
    this.raster = null;
    this.row.hidden = true;
  }

  async open(url: string): Promise<void> {
    this.close();
    this.loading = new AbortController();
    const { signal } = this.loading;
    this.row.hidden = false;
    this.setState("loading", "");
    try {
      const [display, file] = await Promise.all([this.loadDisplay(), download(url, signal)]);
      const raster = Raster.unpack(new Uint8Array(await file.arrayBuffer()));
      if (signal.aborted) return;
      display.open(raster);
      this.raster = raster;
      this.isStale = true;
      this.setState("ready", "");
      this.onChange();
    } catch {
      if (signal.aborted) return;
      this.setState("failed", gettext("Not loaded. Trying again…"));
      setTimeout(() => signal.aborted || this.open(url), RETRY_MS);
    }
  }

  paint({ context, view, ratio, inLoupe }: Scene, image: Size): void {
    const { display, raster, canvas } = this;
    if (!display?.opacity || !raster) return;
    if (this.isStale) this.colour(raster, display);
    context.save();
    context.globalAlpha = display.opacity;
    context.imageSmoothingEnabled = inLoupe || view.scale * ratio < SQUARES_FROM;
    context.transform(...view.matrix);
    context.drawImage(canvas, 0, 0, image.width, image.height);
    context.restore();
  }

  read(at: Vec | null, image: Size, isSelected: boolean): void {
    const { display, raster } = this;
    if (!display || !raster) return;
    const value = at ? raster.at(at, image, display.edge) : 0;
    const text = Number.isNaN(value) ? gettext("Not measured") : display.describe(value);
    const ofPoint = interpolate(gettext("Point: %(value)s"), { value: text }, true);
    setText(this.reading, at ? (isSelected ? ofPoint : text) : "");
  }

  beginDrag(): Drag | undefined {
    return this.raster ? this.display?.beginDrag?.() : undefined;
  }

  private setState(state: string, text: string): void {
    this.row.dataset.state = state;
    setText(this.reading, text);
  }

  private colour(raster: Raster, display: Display): void {
    const { width, height } = raster.head;
    const pixels = new ImageData(width, height);
    raster.paint(pixels, (value) => display.colour(value));
    Object.assign(this.canvas, { width, height }).getContext("2d")?.putImageData(pixels, 0, 0);
    this.isStale = false;
  }

  private async loadDisplay(): Promise<Display> {
    const module = await KINDS[`./kinds/${this.kind}.ts`]?.();
    if (!module) throw new Error(`No display for ${this.kind}`);
    if (!this.display) {
      const recolour = () => {
        this.isStale = true;
        this.onChange();
      };
      this.display = module.default({ recolour, repaint: this.onChange });
      this.title.textContent = this.row.ariaLabel = this.display.title;
      this.controls.append(...this.display.controls);
    }
    return this.display;
  }
}
