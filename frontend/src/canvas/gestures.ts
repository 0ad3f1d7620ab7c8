import { distance, isInside, mean, subtract, type Vec } from "./geometry";
import type { Viewport } from "./viewport";

export interface Pointer {
  /** In pixels of the image; it may lie outside. */
  at: Vec;
  isFinger: boolean;
  shiftKey: boolean;
  /** Whether it has gone further since the press than an unsteady hand would. */
  hasTravelled: boolean;
  /** The second press of a double click or tap. For a mouse, this is known only after `press`. */
  isRepeat: boolean;
}

/** One press, from down to up. */
export interface Stroke {
  /** Returns the place that the loupe should show. */
  move(pointer: Pointer): Vec | null;
  finish(pointer: Pointer): void;
  /** `isPinch`: a second finger has come to move the photo. */
  cancel(isPinch?: boolean): void;
}

export interface Tool {
  /** With no stroke, the press pans the photo. */
  press(pointer: Pointer): Stroke | null;
  /** Returns a CSS cursor. */
  hover(pointer: Pointer | null): string;
}

export const panTool: Tool = { press: () => null, hover: () => "grab" };

const SLOP = { mouse: 4, other: 8 };
const HOLD_MS = 220;
const DOUBLE_TAP_MS = 300;
/** After a pen was last seen: how long no touch counts, and how long only two fingers do. */
const PEN_NEAR_MS = 700;
const PEN_IN_HAND_MS = 30_000;

interface Press {
  id: number;
  stroke: Stroke;
  start: Vec;
  pointer: Pointer;
  isHeld: boolean;
  timer: number;
}

/** Turns mouse, fingers and pen into zooming, panning and the strokes of the chosen tool. */
export class Gestures {
  tool = panTool;
  private press: Press | null = null;
  /** The pointers that are down, by id, and where on the stage. */
  private readonly down = new Map<number, Vec>();
  private canPan = false;
  private isTouching = false;
  private isSpaceDown = false;
  private penSeenAt = -Infinity;
  private lastRelease = { place: { x: 0, y: 0 }, time: -Infinity };
  private deafUntil = { mouse: 0, other: 0 };

  constructor(private readonly viewport: Viewport) {
    const { stage } = viewport;
    stage.addEventListener("pointerdown", (event) => this.onDown(event));
    stage.addEventListener("pointermove", (event) => this.onMove(event));
    stage.addEventListener("pointerup", (event) => this.onUp(event));
    stage.addEventListener("pointercancel", (event) => this.down.has(event.pointerId) && this.cancel());
    stage.addEventListener("pointerleave", () => this.down.size || this.hover(null));
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    // Otherwise a quick drag counts as a fling, and the browser swallows the next tap on a button.
    stage.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    stage.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    // The browser counts a mouse's clicks by the user's own settings, but tells only the older event.
    stage.addEventListener("mousedown", (event) => {
      if (this.press && event.detail > 1) this.press.pointer.isRepeat = true;
    });
    // On the window, so that a double tap on a dialog's button does not land on the photo behind it.
    addEventListener("pointerup", (event) => {
      this.lastRelease = { place: viewport.locate(event), time: event.timeStamp };
    });
    addEventListener("keydown", (event) => event.key === " " && this.holdSpace(true));
    addEventListener("keyup", (event) => event.key === " " && this.holdSpace(false));
    addEventListener("blur", () => this.holdSpace(false));
  }

  /** Drop whatever is under way, changing nothing. */
  cancel(): void {
    this.endPress()?.stroke.cancel();
    this.down.clear();
  }

  /** What a press means has just changed, so one that comes at once was meant for what was there before. */
  settle(isMouseToo: boolean): void {
    const until = performance.now() + DOUBLE_TAP_MS;
    this.deafUntil = { mouse: isMouseToo ? until : 0, other: until };
    this.cancel();
  }

  private holdSpace(isDown: boolean): void {
    this.isSpaceDown = isDown;
    this.viewport.stage.classList.toggle("panning", isDown);
  }

  private notePen(event: PointerEvent): void {
    if (event.pointerType !== "pen") return;
    this.penSeenAt = event.timeStamp;
    // What touched down just before the pen was the hand that holds it.
    if (this.isTouching) this.cancel();
    this.isTouching = false;
  }

  private onDown(event: PointerEvent): void {
    this.notePen(event);
    const isFinger = event.pointerType === "touch";
    const sincePen = event.timeStamp - this.penSeenAt;
    if (isFinger && (sincePen < PEN_NEAR_MS || (this.down.size && !this.isTouching))) return;
    if (!isFinger) this.cancel();
    const place = this.viewport.locate(event);
    this.viewport.stage.focus({ preventScroll: true });
    this.viewport.stage.setPointerCapture(event.pointerId);
    this.down.set(event.pointerId, place);
    this.isTouching = isFinger;
    this.canPan = this.down.size > 1 || !isFinger || sincePen > PEN_IN_HAND_MS;
    if (this.down.size > 1) this.endPress()?.stroke.cancel(true);
    else if (this.canPan && event.button === 0 && !this.isSpaceDown) this.beginPress(event, place);
  }

  private beginPress(event: PointerEvent, start: Vec): void {
    const { place, time } = this.lastRelease;
    const isMouse = event.pointerType === "mouse";
    if (event.timeStamp < this.deafUntil[isMouse ? "mouse" : "other"]) return;
    const isRepeat =
      !isMouse && event.timeStamp - time < DOUBLE_TAP_MS && distance(start, place) <= SLOP.other;
    const pointer = { ...this.read(event), isRepeat };
    const stroke = this.viewport.photo && this.tool.press(pointer);
    if (!stroke) return;
    const timer = setTimeout(() => {
      press.isHeld = true;
      press.pointer.isRepeat = false;
      this.follow(press, event);
    }, HOLD_MS);
    const press = { id: event.pointerId, stroke, start, pointer, isHeld: false, timer };
    this.press = press;
  }

  private onMove(event: PointerEvent): void {
    this.notePen(event);
    const { press } = this;
    if (press?.id === event.pointerId) this.movePress(press, event);
    else if (this.down.has(event.pointerId)) this.moveView(event);
    else if (event.pointerType !== "touch" && !this.down.size) this.hover(this.read(event));
  }

  /** A quick tap counts where it landed; a press that is held or travels follows the pointer. */
  private movePress(press: Press, event: PointerEvent): void {
    const place = this.viewport.locate(event);
    const slop = event.pointerType === "mouse" ? SLOP.mouse : SLOP.other;
    this.down.set(press.id, place);
    press.pointer.hasTravelled ||= distance(place, press.start) > slop;
    if (!press.pointer.hasTravelled && !press.isHeld) return;
    clearTimeout(press.timer);
    press.pointer = { ...press.pointer, at: this.viewport.view.toImage(place) };
    this.follow(press, event);
  }

  private follow(press: Press, event: PointerEvent): void {
    const finger = event.pointerType === "mouse" ? undefined : this.viewport.locate(event);
    this.viewport.magnify(press.stroke.move(press.pointer), finger);
    this.viewport.redraw();
  }

  private moveView(event: PointerEvent): void {
    const before = [...this.down.values()];
    this.down.set(event.pointerId, this.viewport.locate(event));
    if (!this.canPan) return;
    const after = [...this.down.values()];
    this.viewport.magnify(null);
    this.viewport.pan(subtract(mean(after), mean(before)));
    if (spread(before) && spread(after)) this.viewport.zoom(spread(after) / spread(before), mean(after));
  }

  private onUp(event: PointerEvent): void {
    this.notePen(event);
    if (!this.down.delete(event.pointerId)) return;
    const press = this.endPress();
    press?.stroke.finish(press.pointer);
    if (event.pointerType === "mouse") this.hover(this.read(event));
  }

  private endPress(): Press | null {
    const { press } = this;
    if (!press) return null;
    clearTimeout(press.timer);
    this.press = null;
    this.viewport.magnify(null);
    this.viewport.redraw();
    return press;
  }

  private hover(pointer: Pointer | null): void {
    const { photo, stage } = this.viewport;
    const cursor = this.tool.hover(pointer);
    const isAiming = photo && pointer && cursor !== "grab" && isInside(pointer.at, photo.size);
    stage.style.cursor = cursor;
    this.viewport.magnify(isAiming ? pointer.at : null);
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
    // A pinch on a touchpad arrives as small steps of the wheel with Ctrl held.
    const rate = event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002;
    this.viewport.zoom(Math.exp(-pixels * rate), this.viewport.locate(event));
  }

  private read(event: PointerEvent): Pointer {
    const at = this.viewport.view.toImage(this.viewport.locate(event));
    const isFinger = event.pointerType === "touch";
    return { at, isFinger, shiftKey: event.shiftKey, hasTravelled: false, isRepeat: false };
  }
}

function spread([first, second]: Vec[]): number {
  return first && second ? distance(first, second) : 0;
}
