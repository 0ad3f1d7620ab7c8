import type { Size } from "./geometry";
import type { View } from "./view";

/** What a painter draws on, in CSS pixels. */
export interface Scene {
  context: CanvasRenderingContext2D;
  view: View;
  size: Size;
  /** Device pixels per CSS pixel. */
  ratio: number;
  inLoupe: boolean;
}

export type Painter = (scene: Scene) => void;

/** A multiple of this many CSS pixels is a whole number of device pixels at the usual ratios. */
const GRID = 8;

/** A canvas whose pixels are the device's own, so that the browser never stretches what is drawn. */
export class Surface {
  readonly canvas = document.createElement("canvas");
  private readonly context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
  private shape = "";

  constructor(parent: HTMLElement, className: string) {
    this.canvas.className = className;
    parent.append(this.canvas);
  }

  /** Wipe the canvas for a new frame. */
  begin(view: View, size: Size, inLoupe = false): Scene {
    const { canvas, context } = this;
    const ratio = devicePixelRatio;
    const width = Math.ceil(size.width / GRID) * GRID;
    const height = Math.ceil(size.height / GRID) * GRID;
    const shape = [width, height, ratio].join();
    if (shape !== this.shape) {
      this.shape = shape;
      Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
      Object.assign(canvas.style, {
        width: `${canvas.width / ratio}px`,
        height: `${canvas.height / ratio}px`,
      });
    }
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width, height);
    return { context, view, size, ratio, inLoupe };
  }
}
