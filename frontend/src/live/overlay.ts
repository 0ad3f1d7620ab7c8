import type { Vec } from "../canvas/geometry";
import { type Dot, drawDots, drawLabels, drawLinks } from "../canvas/marks";
import { lookOf } from "../canvas/palette";
import { Surface } from "../canvas/surface";
import { View } from "../canvas/view";
import type { Pair, Point } from "../editor/api";
import { shortName } from "../editor/words";
import type { Located } from "./feed";

export interface Legend {
  points: Point[];
  lines: Pair[];
  doubtful: number;
}

/** The located points, over a video that is fitted into the stage. */
export class Overlay {
  private readonly surface: Surface;
  private readonly points: Map<string, Point>;

  constructor(
    private readonly stage: HTMLElement,
    private readonly legend: Legend,
  ) {
    this.surface = new Surface(stage, "drawing");
    this.points = new Map(legend.points.map((point) => [point.name, point]));
  }

  draw(frame: Located | null, isMirrored: boolean, hasNames: boolean): void {
    const size = { width: this.stage.clientWidth, height: this.stage.clientHeight };
    const { width = 1, height = 1, found = [] } = frame ?? {};
    const scale = Math.min(size.width / width, size.height / height);
    const shift = { x: (size.width - scale * width) / 2, y: (size.height - scale * height) / 2 };
    const scene = this.surface.begin(new View(scale, 0, shift), size);
    const dots: Dot[] = [];
    for (const { points } of found) {
      const places = new Map<string, Vec>();
      for (const { name, x, y, confidence } of points) {
        const [point, at] = [this.points.get(name), { x: isMirrored ? width - x : x, y }];
        if (!point) continue;
        places.set(name, at);
        const isHollow = confidence < this.legend.doubtful;
        dots.push({ at, isHollow, look: lookOf(point.meridian), label: shortName(point) });
      }
      const links = this.legend.lines.map((line) => line.map((name) => places.get(name)));
      drawLinks(scene, links.filter((ends) => ends.every(Boolean)) as [Vec, Vec][]);
    }
    drawDots(scene, dots);
    if (hasNames) drawLabels(scene, dots);
  }
}
