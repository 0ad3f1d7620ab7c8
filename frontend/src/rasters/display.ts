import type { Drag } from "./dragging";
import type { Colour, Raster } from "./raster";

/** How one kind of layer looks. It lasts as long as the page, so its settings carry over to the next image. */
export interface Display {
  /** They stand between the title and the read-out. */
  readonly controls: HTMLElement[];
  readonly title: string;
  /** From 0 to 1. At 1 the layer takes the photo's place. */
  readonly opacity: number;
  /** Neighbours that differ by less than this are interpolated in the read-out. Without it, none are. */
  readonly edge?: number;
  open(raster: Raster): void;
  colour(value: number): Colour;
  /** A measured value, with its unit. */
  describe(value: number): string;
  /** Where a drag across the image changes its settings. */
  beginDrag?(): Drag;
}

export interface Changes {
  /** `colour` now gives other colours. */
  recolour(): void;
  /** Only the opacity has changed. */
  repaint(): void;
}

/** The default export of `kinds/KIND.ts`. */
export type MakeDisplay = (changes: Changes) => Display;
