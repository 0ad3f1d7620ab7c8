import { clamp, type Size, type Vec } from "../canvas/geometry";

interface Head extends Size {
  type: "uint16" | "float32";
  scale: number;
  offset: number;
  hole: number | null;
  facts: Record<string, unknown>;
}

/** A colour as one word of an `ImageData`, which is little-endian wherever a browser runs. */
export type Colour = number;
export const rgb = (red: number, green: number, blue: number): Colour =>
  ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;

const SAMPLES = 20_000;

/** Measured values that cover an image, at a resolution of their own. */
export class Raster {
  constructor(
    readonly head: Head,
    private readonly values: Uint16Array | Float32Array,
  ) {}

  /** From the server's line of JSON and planes of bytes. */
  static unpack(data: Uint8Array): Raster {
    const start = data.indexOf(10) + 1;
    const head: Head = JSON.parse(new TextDecoder().decode(data.subarray(0, start)));
    const count = head.width * head.height;
    const values = head.type === "uint16" ? new Uint16Array(count) : new Float32Array(count);
    const bytes = new Uint8Array(values.buffer);
    const width = values.BYTES_PER_ELEMENT;
    for (let plane = 0; plane < width; plane++) {
      const from = start + plane * count;
      for (let index = 0; index < count; index++) bytes[index * width + plane] = data[from + index] as number;
    }
    return new Raster(head, values);
  }

  /**
   * The value at a place in an image of that size, or NaN. It is interpolated if the four pixels around it
   * differ by less than `edge`, as on the server.
   */
  at(place: Vec, image: Size, edge = 0): number {
    const x = (place.x * this.head.width) / image.width;
    const y = (place.y * this.head.height) / image.height;
    const [left, top] = [Math.floor(x - 0.5), Math.floor(y - 0.5)];
    const [a, b] = [this.pixel(left, top), this.pixel(left + 1, top)];
    const [c, d] = [this.pixel(left, top + 1), this.pixel(left + 1, top + 1)];
    if (!(Math.max(a, b, c, d) - Math.min(a, b, c, d) < edge))
      return this.pixel(Math.floor(x), Math.floor(y));
    const [across, down] = [x - 0.5 - left, y - 0.5 - top];
    return (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down;
  }

  /** The lowest and the highest value, leaving out this share at each end. With a share, from a sample. */
  range(share = 0): [number, number] {
    const step = share ? Math.ceil(this.values.length / SAMPLES) | 1 : 1;
    const found: number[] = [];
    for (let index = 0; index < this.values.length; index += step) {
      const value = this.meaning(this.values[index] as number);
      if (!Number.isNaN(value)) found.push(value);
    }
    const sorted = Float64Array.from(found).sort();
    const skipped = Math.floor(sorted.length * share);
    return [sorted[skipped] ?? 0, sorted[sorted.length - 1 - skipped] ?? 0];
  }

  /** Holes stay clear. */
  paint(pixels: ImageData, colourOf: (value: number) => Colour): void {
    const { values } = this;
    const words = new Uint32Array(pixels.data.buffer);
    const look = (raw: number) => {
      const value = this.meaning(raw);
      return Number.isNaN(value) ? 0 : colourOf(value);
    };
    if (values instanceof Float32Array) {
      for (let index = 0; index < values.length; index++) words[index] = look(values[index] as number);
      return;
    }
    const table = new Uint32Array(2 ** 16);
    for (let raw = 0; raw < table.length; raw++) table[raw] = look(raw);
    for (let index = 0; index < values.length; index++)
      words[index] = table[values[index] as number] as number;
  }

  private pixel(column: number, row: number): number {
    const { width, height } = this.head;
    return this.meaning(
      this.values[clamp(row, 0, height - 1) * width + clamp(column, 0, width - 1)] as number,
    );
  }

  private meaning(raw: number): number {
    return raw === this.head.hole ? Number.NaN : raw * this.head.scale + this.head.offset;
  }
}
