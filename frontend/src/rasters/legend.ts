import { clamp } from "../canvas/geometry";
import { element } from "../lib/dom";
import type { Changes, Display } from "./display";
import type { Colour, Raster } from "./raster";

interface Style {
  title: string;
  unit: string;
  decimals: number;
  /** The colours from the low end to the high end, evenly spaced. */
  stops: string[];
  edge?: number;
}

const SHADES = 256;
/** Left out at each end of the automatic range, so that a few stray pixels do not flatten the rest. */
const STRAYS = 0.01;
const OVER_A_PHOTO = 0.3;

/** A colour map. Its legend's ends follow each image, until someone types their own. */
export class ColourMap implements Display {
  readonly title: string;
  readonly edge?: number;
  readonly controls: HTMLElement[];
  private readonly table: Uint32Array;
  private readonly slider = element("input", { type: "range", min: "0", max: "1", step: "0.05" });
  private readonly ends = [gettext("Lowest value"), gettext("Highest value")].map((ariaLabel) =>
    element("input", { type: "number", step: "any", ariaLabel }),
  );
  private readonly opacities = { alone: 1, over: OVER_A_PHOTO };
  private use: "alone" | "over" = "over";
  private automatic = [0, 1];
  private low = 0;
  private high = 1;

  constructor(
    private readonly style: Style,
    changes: Changes,
  ) {
    this.title = style.title;
    this.edge = style.edge;
    const ramp = drawRamp(style.stops);
    this.table = readRamp(ramp);
    const [low, high] = this.ends as [HTMLInputElement, HTMLInputElement];
    this.controls = [
      element("label", {}, gettext("Opacity"), this.slider),
      element("span", { className: "layer-legend" }, low, ramp, high, style.unit),
    ];
    this.slider.addEventListener("input", () => {
      this.opacities[this.use] = this.slider.valueAsNumber;
      changes.repaint();
    });
    for (const end of this.ends) {
      end.addEventListener("input", () => {
        this.readEnds();
        changes.recolour();
      });
    }
  }

  get opacity(): number {
    return this.opacities[this.use];
  }

  open(raster: Raster): void {
    this.use = raster.head.facts.alone ? "alone" : "over";
    this.slider.valueAsNumber = this.opacity;
    const { decimals } = this.style;
    const texts = raster.range(STRAYS).map((value) => value.toFixed(decimals));
    this.automatic = texts.map(Number);
    for (const [index, end] of this.ends.entries()) end.placeholder = texts[index] ?? "";
    this.readEnds();
  }

  colour(value: number): Colour {
    const share = (value - this.low) / (this.high - this.low || 1);
    return this.table[Math.round(clamp(share, 0, 1) * (SHADES - 1))] as Colour;
  }

  describe(value: number): string {
    return `${value.toFixed(this.style.decimals)} ${this.style.unit}`;
  }

  private readEnds(): void {
    const typed = this.ends.map((end, index) => (end.value ? end.valueAsNumber : this.automatic[index]));
    [this.low, this.high] = typed as [number, number];
  }
}

function drawRamp(stops: string[]): HTMLCanvasElement {
  const ramp = element("canvas", { width: SHADES, height: 1 });
  const context = ramp.getContext("2d") as CanvasRenderingContext2D;
  const gradient = context.createLinearGradient(0, 0, SHADES, 0);
  for (const [index, stop] of stops.entries()) gradient.addColorStop(index / (stops.length - 1), stop);
  context.fillStyle = gradient;
  context.fillRect(0, 0, SHADES, 1);
  return ramp;
}

/** The layer takes its colours from the legend, so the two cannot differ. */
function readRamp(ramp: HTMLCanvasElement): Uint32Array {
  const { data } = (ramp.getContext("2d") as CanvasRenderingContext2D).getImageData(0, 0, SHADES, 1);
  return new Uint32Array(data.buffer);
}
