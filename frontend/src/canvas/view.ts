import { add, between, farCorner, normal, type Rect, subtract, times, type Vec } from "./geometry";

/** Maps pixels of the upright image to CSS pixels of a canvas: turn, then scale, then shift. */
export class View {
  constructor(
    readonly scale = 1,
    readonly quarterTurns = 0,
    readonly shift: Vec = { x: 0, y: 0 },
  ) {}

  /** The view that shows a place in the image at a given place on screen. */
  static pinning(image: Vec, screen: Vec, scale: number, quarterTurns: number): View {
    return new View(scale, quarterTurns, subtract(screen, times(turn(image, quarterTurns), scale)));
  }

  toScreen(image: Vec): Vec {
    return add(times(turn(image, this.quarterTurns), this.scale), this.shift);
  }

  toImage(screen: Vec): Vec {
    return turn(times(subtract(screen, this.shift), 1 / this.scale), -this.quarterTurns);
  }

  rectToScreen(rect: Rect): Rect {
    return between(this.toScreen(rect), this.toScreen(farCorner(rect)));
  }

  moved(by: Vec): View {
    return new View(this.scale, this.quarterTurns, add(this.shift, by));
  }

  get matrix(): [number, number, number, number, number, number] {
    const { x, y } = turn({ x: this.scale, y: 0 }, this.quarterTurns);
    return [x, y, -y, x, this.shift.x, this.shift.y];
  }
}

export function turn(vector: Vec, quarters: number): Vec {
  return quarters % 4 === 0 ? vector : turn(normal(vector), (quarters + 3) % 4);
}
