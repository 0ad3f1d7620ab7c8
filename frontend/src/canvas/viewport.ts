import "./canvas.css";
import { add, clamp, isInside, middle, type Rect, type Size, subtract, type Vec } from "./geometry";
import { Loupe } from "./loupe";
import type { Photo } from "./photo";
import { type Painter, type Scene, Surface } from "./surface";
import { View } from "./view";

const MAX_SCALE = 32;
const MARGIN = 12;
/** CSS pixels of the photo that panning always leaves in view. */
const LEFT_IN_VIEW = 80;
/** Someone who passes quickly over an image never pays for its full resolution. */
const FULL_DELAY_MS = 300;

/**
 * A photo that can be zoomed, panned and turned, under an overlay that `painters` draw.
 *
 * The two are separate canvases, so dragging a point never redraws the photo.
 */
export class Viewport {
  readonly painters: Painter[] = [];
  /** They draw on the photo itself, and only when it is drawn. */
  readonly underlays: Painter[] = [];
  readonly loupe: Loupe;
  photo: Photo | null = null;
  view = new View();
  size: Size;
  private readonly back: Surface;
  private readonly overlay: Surface;
  private subject: Rect | null = null;
  private isFitted = true;
  private stale = { photo: false, overlay: false };
  private frame = 0;
  private fullTimer = 0;

  constructor(readonly stage: HTMLElement) {
    this.back = new Surface(stage, "photo");
    this.overlay = new Surface(stage, "drawing");
    this.loupe = new Loupe(stage);
    this.size = { width: stage.clientWidth, height: stage.clientHeight };
    new ResizeObserver(() => this.resize()).observe(stage);
  }

  /** Show a photo, framing `subject` or else all of it. */
  show(photo: Photo | null, subject: Rect | null = null, keepView = false): void {
    this.photo?.close();
    clearTimeout(this.fullTimer);
    this.fullTimer = 0;
    this.photo = photo;
    this.subject = subject;
    this.loupe.hide();
    this.setView(this.view, this.isFitted);
    if (!keepView) this.fit();
  }

  /** Frame another part of the same photo, or all of it. */
  frameOn(subject: Rect | null): void {
    this.subject = subject;
    this.fit();
  }

  fit(): void {
    if (!this.photo) return;
    const rect = this.subject ?? { ...this.photo.size, x: 0, y: 0 };
    // Points often lie on the edge of a box, so some of its surroundings stay in view.
    const scale = Math.min(this.scaleToFit(rect) * (this.subject ? 0.85 : 1), MAX_SCALE);
    this.pin(add(rect, middle(rect)), middle(this.size), scale);
    this.isFitted = true;
  }

  zoom(factor: number, about: Vec = middle(this.size)): void {
    if (!this.photo) return;
    const least = Math.min(this.scaleToFit(this.photo.size) / 2, 1);
    this.pin(this.view.toImage(about), about, clamp(this.view.scale * factor, least, MAX_SCALE));
  }

  pan(by: Vec): void {
    if (!this.photo) return;
    const { x, y, width, height } = this.view.rectToScreen({ ...this.photo.size, x: 0, y: 0 });
    const limited = {
      x: clamp(by.x, LEFT_IN_VIEW - x - width, this.size.width - LEFT_IN_VIEW - x),
      y: clamp(by.y, LEFT_IN_VIEW - y - height, this.size.height - LEFT_IN_VIEW - y),
    };
    this.setView(this.view.moved(limited));
  }

  rotate(): void {
    const centre = middle(this.size);
    const { scale, quarterTurns } = this.view;
    const turned = View.pinning(this.view.toImage(centre), centre, scale, (quarterTurns + 1) % 4);
    this.setView(turned, this.isFitted);
    if (this.isFitted) this.fit();
  }

  /** Bring a place in the image to the middle, if it is out of view. */
  reveal(at: Vec): void {
    if (!isInside(this.view.toScreen(at), this.size)) this.pin(at, middle(this.size), this.view.scale);
  }

  setLight(brightness: number, contrast: number): void {
    const isPlain = brightness === 1 && contrast === 1;
    this.stage.style.setProperty("--light", isPlain ? "" : `brightness(${brightness}) contrast(${contrast})`);
  }

  /** Where an event fell on the canvases, whose corner the browser snaps to a device pixel. */
  locate(event: MouseEvent): Vec {
    const { left, top } = this.stage.getBoundingClientRect();
    const snap = (value: number) => Math.round(value * devicePixelRatio) / devicePixelRatio;
    return subtract({ x: event.clientX, y: event.clientY }, { x: snap(left), y: snap(top) });
  }

  /** Draw the overlay again, at the next frame. */
  redraw(): void {
    this.stale.overlay = true;
    this.schedule();
  }

  /** Draw the photo again too. */
  repaint(): void {
    this.stale.photo = true;
    this.redraw();
  }

  /** Put the loupe on a place in the image, or away. With `finger`, it floats clear of that place on screen. */
  magnify(at: Vec | null, finger?: Vec): void {
    if (at && this.photo) this.loupe.aim(at, finger);
    else this.loupe.hide();
    this.schedule();
  }

  private schedule(): void {
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  private scaleToFit(rect: Size): number {
    const { width, height } = new View(1, this.view.quarterTurns).rectToScreen({ ...rect, x: 0, y: 0 });
    const room = (side: number) => Math.max(side - 2 * MARGIN, 1);
    return Math.min(room(this.size.width) / width, room(this.size.height) / height);
  }

  private pin(image: Vec, screen: Vec, scale: number): void {
    this.setView(View.pinning(image, screen, scale, this.view.quarterTurns));
  }

  private setView(view: View, isFitted = false): void {
    this.view = view;
    this.isFitted = isFitted;
    this.stage.dataset.view = view.matrix.join(" ");
    this.repaint();
  }

  private resize(): void {
    const before = middle(this.size);
    this.size = { width: this.stage.clientWidth, height: this.stage.clientHeight };
    if (this.isFitted) this.fit();
    else this.setView(this.view.moved(subtract(middle(this.size), before)));
  }

  private paint(): void {
    const { stale, view, size } = this;
    this.frame = 0;
    this.stale = { photo: false, overlay: false };
    if (stale.photo) this.paintPhoto(this.back.begin(view, size));
    if (stale.overlay) this.paintOverlay(this.overlay.begin(view, size));
    this.loupe.paint(
      view,
      size,
      (scene) => this.paintPhoto(scene),
      (scene) => this.paintOverlay(scene),
    );
  }

  private paintPhoto(scene: Scene): void {
    const { photo } = this;
    if (!photo) return;
    photo.draw(scene);
    for (const underlay of this.underlays) underlay(scene);
    if (!scene.inLoupe) this.stage.dataset.resolution = photo.isComplete ? "full" : "preview";
    if (photo.isComplete || !photo.outgrowsPreview(scene)) return;
    this.fullTimer ||= setTimeout(async () => {
      const isSharper = await photo.loadFull();
      if (photo !== this.photo) return;
      this.fullTimer = 0;
      if (isSharper) this.setView(this.view, this.isFitted);
    }, FULL_DELAY_MS);
  }

  private paintOverlay(scene: Scene): void {
    if (!this.photo) return;
    for (const painter of this.painters) {
      scene.context.save();
      painter(scene);
      scene.context.restore();
    }
  }
}
