import { button, zoomActions } from "../canvas/controls";
import { drawTag, SHADOW, strokeLine, strokeRing } from "../canvas/draw";
import { add, nearest, toRect, type Vec } from "../canvas/geometry";
import { Gestures, type Pointer, type Stroke } from "../canvas/gestures";
import { type Dot, drawDots, drawLabels } from "../canvas/marks";
import { lookOf } from "../canvas/palette";
import { download, Photo } from "../canvas/photo";
import type { Scene } from "../canvas/surface";
import { Viewport } from "../canvas/viewport";
import { element, find } from "../lib/dom";
import type { Place } from "../scheme/draft";
import type { Landmark, Preview } from "./api";

const REACH = 14;
/** A drawing is small, and is zoomed into like a photo. */
const DRAWING_SIDE = 2000;

const toVec = ([x, y]: Place): Vec => ({ x, y });

/** The landmarks and points on a photo or a drawing, with the construction of the selected point. */
export class RulePicture {
  onClick = (_name: string) => {};
  private readonly viewport = new Viewport(find(".rules-picture .stage"));
  private preview?: Preview;
  private selected = "";
  private source = "";
  private bitmap?: ImageBitmap;
  private hovered?: Landmark;

  constructor() {
    new Gestures(this.viewport).tool = {
      press: (pointer) => this.press(pointer),
      hover: (pointer) => {
        this.hovered = pointer ? this.near(pointer.at) : undefined;
        this.viewport.redraw();
        return this.hovered ? "pointer" : "grab";
      },
    };
    this.viewport.painters.push((scene) => this.paint(scene));
    for (const [name, action] of Object.entries(zoomActions(this.viewport))) button(name).onclick = action;
  }

  async show(preview: Preview, selected: string): Promise<void> {
    Object.assign(this, { preview, selected });
    this.viewport.redraw();
    const source = `${preview.drawing?.url ?? preview.image?.preview_url} ${preview.box}`;
    if (source === this.source) return;
    this.source = source;
    this.viewport.show(null);
    const loaded = await load(preview);
    if (source !== this.source) return loaded?.bitmap.close();
    this.viewport.show(loaded?.photo ?? null, preview.box && toRect(preview.box));
    this.bitmap?.close();
    this.bitmap = loaded?.bitmap;
  }

  private get steps(): string[] {
    return this.preview?.points.find(({ name }) => name === this.selected)?.steps ?? [];
  }

  /** Helper points show only where they lead to the selected point. */
  private get points() {
    const { steps } = this;
    return (
      this.preview?.points.filter((one) => steps.includes(one.name) || !(one.helper || one.hidden)) ?? []
    );
  }

  private near(at: Vec): Landmark | undefined {
    const all = [...(this.preview?.landmarks ?? []), ...this.points];
    const places = all.map((one) => one.at && toVec(one.at));
    return all[nearest(places, at, REACH / this.viewport.view.scale) ?? -1];
  }

  private press(pointer: Pointer): Stroke | null {
    const name = this.near(pointer.at)?.name;
    if (name === undefined) return null;
    return { move: () => null, finish: (end) => end.hasTravelled || this.onClick(name), cancel: () => {} };
  }

  private paint(scene: Scene): void {
    const { context, view } = scene;
    const { steps, selected } = this;
    const onScreen = (place: Place) => view.toScreen(toVec(place));
    const landmarks = this.preview?.landmarks ?? [];
    const chain = this.points.filter(({ name }) => steps.includes(name));
    for (const { at } of landmarks)
      if (at) drawSpeck(context, onScreen(at), landmarks.length > 100 ? 1.25 : 3);
    for (const { name, lines } of chain) {
      context.setLineDash(name === selected ? [] : [3, 5]);
      for (const [from, to] of lines)
        strokeLine(context, onScreen(from), onScreen(to), name === selected ? 1.5 : 0.75);
    }
    context.setLineDash([]);

    const used = chain.flatMap(({ inputs }) => inputs);
    const named = [selected, ...(chain.find(({ name }) => name === selected)?.inputs ?? [])];
    const marks = [
      ...landmarks.filter(({ name }) => name === selected || used.includes(name)),
      ...this.points,
    ] as (Landmark & { meridian?: string; hidden?: boolean; helper?: boolean })[];
    const dots = marks.flatMap(({ name, at, meridian = "", hidden, helper }): Dot[] => {
      const label = named.includes(name) ? name : undefined;
      const style = { isHollow: hidden || helper, isSelected: name === selected, label };
      return at ? [{ at: toVec(at), look: lookOf(meridian), ...style }] : [];
    });
    drawDots(scene, dots);
    drawLabels(scene, dots);
    if (!this.hovered?.at) return;
    const at = onScreen(this.hovered.at);
    strokeRing(context, at, 8);
    drawTag(context, this.hovered.name, add(at, { x: 12, y: -24 }), true);
  }
}

function drawSpeck(context: CanvasRenderingContext2D, { x, y }: Vec, radius: number): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: SHADOW, strokeStyle: "#fff", lineWidth: radius / 3 });
  context.fill();
  context.stroke();
}

async function load({ drawing, image }: Preview): Promise<{ photo: Photo; bitmap: ImageBitmap } | null> {
  if (drawing) {
    const bitmap = await onPaper(drawing.url, drawing.width / drawing.height);
    return {
      photo: new Photo({ ...drawing, preview_url: drawing.url, full_url: drawing.url }, bitmap),
      bitmap,
    };
  }
  if (!image) return null;
  const bitmap = await createImageBitmap(await download(image.preview_url));
  return { photo: new Photo(image, bitmap), bitmap };
}

async function onPaper(url: string, ratio: number): Promise<ImageBitmap> {
  const picture = Object.assign(new Image(), { src: url });
  await picture.decode();
  const [width, height] = [DRAWING_SIDE * Math.min(ratio, 1), DRAWING_SIDE / Math.max(ratio, 1)];
  const canvas = element("canvas", { width, height });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, 0, 0, width, height);
  return createImageBitmap(canvas);
}
