import { clamp } from "../../canvas/geometry";
import { element } from "../../lib/dom";
import type { Changes, Display, MakeDisplay } from "../display";
import type { Drag } from "../dragging";
import { type Colour, type Raster, rgb } from "../raster";
import "./medical.css";

interface Setting {
  level: number;
  width: number;
}

/** What the file asks for. With `curved`, that is no straight ramp, and only the picture shows it. */
interface Facts extends Setting {
  /** The standard's linear window is this much narrower, and lies half as much lower. */
  step: number;
  inverted: boolean;
  curved: boolean;
  modality: string;
}

/** The usual windows of CT, in Hounsfield units. */
const PRESETS: [string, Setting][] = [
  [gettext("Soft tissue"), { level: 40, width: 400 }],
  [gettext("Bone"), { level: 400, width: 1800 }],
  [gettext("Lung"), { level: -600, width: 1500 }],
  [gettext("Brain"), { level: 40, width: 80 }],
];
const STRAYS = 0.0005;
/** The width's slider doubles it this many times from end to end. */
const OCTAVES = 9;
/** CSS pixels of a drag that double the width, or move the level by one width. */
const DRAG_PIXELS = 250;

const rounded = (value: number) => (Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Math.round(value));

/** Window and level. A chosen setting stays for the next image, as long as it makes sense there. */
class Windowing implements Display {
  readonly title = gettext("Window");
  readonly controls: HTMLElement[];
  private readonly presets = element("select", { ariaLabel: gettext("Usual windows") });
  private readonly reset = element("button", { type: "button", className: "flat" }, gettext("Reset"));
  private readonly level = pair("level", gettext("Window level"));
  private readonly width = pair("width", gettext("Window width"));
  private facts: Facts = { level: 0, width: 1, step: 0, inverted: false, curved: false, modality: "" };
  private chosen: Setting | null = null;

  constructor(private readonly changes: Changes) {
    const { presets, reset, level, width } = this;
    presets.append(new Option(gettext("Presets"), ""));
    presets.append(...PRESETS.map(([title], at) => new Option(title, String(at))));
    this.controls = [presets, level.label, width.label, reset];
    level.label.prepend(gettext("Level"));
    width.label.prepend(gettext("Width"));
    level.label.title = width.label.title = gettext(
      "Or drag on the image with the middle button, or with Ctrl held: down for the level, right for the width.",
    );
    presets.addEventListener("change", () => {
      this.choose(presets.value ? (PRESETS[Number(presets.value)]?.[1] ?? null) : null);
      presets.blur();
    });
    reset.addEventListener("click", () => this.choose(null));
    level.slider.addEventListener("input", () => this.change({ level: rounded(level.slider.valueAsNumber) }));
    width.slider.addEventListener("input", () =>
      this.change({ width: rounded(2 ** width.slider.valueAsNumber) }),
    );
    level.box.addEventListener("input", () => this.change({ level: level.box.valueAsNumber }, level.box));
    width.box.addEventListener("input", () => this.change({ width: width.box.valueAsNumber }, width.box));
    for (const { box } of [level, width]) box.addEventListener("blur", () => this.render());
  }

  get opacity(): number {
    return this.facts.curved && !this.chosen ? 0 : 1;
  }

  open(raster: Raster): void {
    const facts = raster.head.facts as unknown as Facts;
    const [least, most] = raster.range(STRAYS);
    const low = Math.min(least, facts.level - facts.width / 2, this.isCT(facts) ? -1000 : least);
    const high = Math.max(most, facts.level + facts.width / 2);
    // Only in CT does a number mean the same in every image.
    const fits = this.isCT(facts) || (this.chosen && low <= this.chosen.level && this.chosen.level <= high);
    if (facts.modality !== this.facts.modality || !fits) this.chosen = null;
    this.facts = facts;
    this.presets.hidden = !this.isCT(facts);
    const widest = Math.log2(high - low) + 1;
    Object.assign(this.level.slider, { min: low, max: high });
    Object.assign(this.width.slider, { min: widest - OCTAVES, max: widest });
    this.render();
  }

  colour(value: number): Colour {
    const { level, width } = this.setting;
    const step = this.chosen ? 0 : this.facts.step;
    const share = clamp((value - level + step / 2) / (width - step || 1e-9) + 0.5, 0, 1);
    const grey = Math.round(255 * (this.facts.inverted ? 1 - share : share));
    return rgb(grey, grey, grey);
  }

  describe(value: number): string {
    return this.isCT(this.facts) ? `${Math.round(value)} HU` : String(Number(value.toPrecision(6)));
  }

  /** In steps of the width, so that a narrow window is as easy to tune as a wide one. */
  beginDrag(): Drag {
    const { level, width } = this.setting;
    return ({ x, y }) =>
      this.change({
        level: rounded(level + (width * y) / DRAG_PIXELS),
        width: rounded(width * 2 ** (x / DRAG_PIXELS)),
      });
  }

  private get setting(): Setting {
    return this.chosen ?? this.facts;
  }

  private isCT({ modality }: Facts): boolean {
    return modality === "CT";
  }

  private change(part: Partial<Setting>, typedIn?: HTMLInputElement): void {
    const { level, width } = { ...this.setting, ...part };
    if (Number.isFinite(level) && width > 0) this.choose({ level, width }, typedIn);
  }

  private choose(setting: Setting | null, typedIn?: HTMLInputElement): void {
    this.chosen = setting;
    this.render(typedIn);
    this.changes.recolour();
  }

  private render(typedIn?: HTMLInputElement): void {
    const { level, width } = this.setting;
    const preset = PRESETS.findIndex(([, setting]) => setting === this.chosen);
    this.presets.value = preset < 0 ? "" : String(preset);
    this.level.slider.valueAsNumber = level;
    this.width.slider.valueAsNumber = Math.log2(width);
    for (const [{ box, slider }, value] of [
      [this.level, level],
      [this.width, width],
    ] as const) {
      slider.ariaValueText = String(rounded(value));
      if (box !== typedIn) box.value = slider.ariaValueText;
    }
  }
}

function pair(name: string, ariaLabel: string) {
  const slider = element("input", { type: "range", step: "any", ariaLabel });
  const box = element("input", { type: "number", step: "any", name, ariaLabel });
  return { slider, box, label: element("span", { className: "window-pair" }, slider, box) };
}

const make: MakeDisplay = (changes) => new Windowing(changes);

export default make;
