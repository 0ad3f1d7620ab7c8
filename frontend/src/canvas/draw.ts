import type { Rect, Size, Vec } from "./geometry";
import type { Scene } from "./surface";

type Context = CanvasRenderingContext2D;

export const SHADOW = "#101817";
const FONT = '500 12px Inter, system-ui, "PingFang SC", "Microsoft YaHei", sans-serif';
const TAG_HEIGHT = 17;
const TAG_PADDING = 4;
const textWidths = new Map<string, number>();

/** Stroke the current path light over dark, which shows on any skin and any background. */
export function strokeOutlined(context: Context, width: number, colour = "#fff"): void {
  Object.assign(context, { lineWidth: width + 2, strokeStyle: `${SHADOW}b0` });
  context.stroke();
  Object.assign(context, { lineWidth: width, strokeStyle: colour });
  context.stroke();
}

export function strokeLine(context: Context, from: Vec, to: Vec, width: number): void {
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.lineTo(to.x, to.y);
  strokeOutlined(context, width);
}

export function strokeRing(context: Context, at: Vec, radius: number, width = 1.5): void {
  context.beginPath();
  context.arc(at.x, at.y, radius, 0, 2 * Math.PI);
  strokeOutlined(context, width);
}

export function strokeRect(context: Context, rect: Rect, width: number): void {
  context.beginPath();
  context.rect(rect.x, rect.y, rect.width, rect.height);
  strokeOutlined(context, width);
}

/** Darken all but one rectangle of the image, and outline that. */
export function spotlight({ context, view, size }: Scene, subject: Rect): void {
  const rect = view.rectToScreen(subject);
  context.beginPath();
  context.rect(0, 0, size.width + 1, size.height + 1);
  context.rect(rect.x, rect.y, rect.width, rect.height);
  context.fillStyle = "#222b2a99";
  context.fill("evenodd");
  strokeRect(context, rect, 1);
}

export function measureTag(context: Context, text: string): Size {
  let width = textWidths.get(text);
  if (width === undefined) {
    context.font = FONT;
    width = Math.ceil(context.measureText(text).width);
    textWidths.set(text, width);
  }
  return { width: width + 2 * TAG_PADDING, height: TAG_HEIGHT };
}

/** A short text on a plate, by its top-left corner. */
export function drawTag(context: Context, text: string, corner: Vec, isBright = false): void {
  const { width, height } = measureTag(context, text);
  const [x, y] = [Math.round(corner.x), Math.round(corner.y)];
  context.fillStyle = isBright ? "#fff" : `${SHADOW}a8`;
  context.beginPath();
  context.roundRect(x, y, width, height, 4);
  context.fill();
  context.font = FONT;
  context.fillStyle = isBright ? SHADOW : "#fff";
  context.fillText(text, x + TAG_PADDING, y + 13);
}
