import { lookOf } from "../canvas/palette";
import { find } from "../lib/dom";
import type { Point, Scheme } from "./api";

/** The scheme's picture, with the current point ringed. */
export class Reference {
  private readonly figure = find("#reference");
  private readonly svg = find<SVGSVGElement>("svg", this.figure);
  private readonly marker = find<SVGGElement>(".marker", this.svg);
  private scheme: Scheme | null = null;
  private point: Point | null = null;
  private size = { width: 1, height: 1 };

  async setScheme(scheme: Scheme): Promise<void> {
    this.scheme = scheme;
    this.figure.hidden = !scheme.picture && !scheme.points.some((point) => point.reference);
    const picture = new Image();
    if (scheme.picture) {
      picture.src = scheme.picture;
      await picture.decode().catch(() => {});
    }
    if (scheme !== this.scheme) return;
    this.size = { width: picture.naturalWidth || 100, height: picture.naturalHeight || 100 };
    this.svg.setAttribute("viewBox", `0 0 ${this.size.width} ${this.size.height}`);
    const image = find("image", this.svg);
    if (scheme.picture) image.setAttribute("href", scheme.picture);
    else image.removeAttribute("href");
    find(".others", this.svg).setAttribute("d", scheme.points.map((point) => this.dot(point)).join(""));
    if (this.point) this.show(this.point);
  }

  show(point: Point): void {
    this.point = point;
    this.marker.style.color = lookOf(point.meridian).colour;
    for (const path of this.marker.children) path.setAttribute("d", this.dot(point));
  }

  /** A line of no length: with round caps it is a dot that keeps its size however the picture is scaled. */
  private dot({ reference }: Point): string {
    return reference ? `M${reference[0] * this.size.width} ${reference[1] * this.size.height}h0` : "";
  }
}
