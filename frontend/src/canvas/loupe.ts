import { strokeLine } from "./draw";
import { add, clamp, keepInside, middle, normal, type Size, times, type Vec } from "./geometry";
import { type Painter, type Scene, Surface } from "./surface";
import { View } from "./view";

const SIDE = 160;
const LENS = { width: SIDE, height: SIDE };
const POWER = 3;
const EDGE = 12;
/** From a fingertip to the rim of the loupe. */
const CLEARANCE = 44;

/** A magnifier: in a corner for a mouse, and beside the finger or pen that would hide the place. */
export class Loupe {
  isEnabled = true;
  private readonly element = document.createElement("div");
  private readonly back = new Surface(this.element, "photo");
  private readonly overlay = new Surface(this.element, "drawing");
  private target: { at: Vec; finger?: Vec } | null = null;
  private isOnLeft = false;

  constructor(stage: HTMLElement) {
    Object.assign(this.element, { className: "loupe", hidden: true });
    Object.assign(this.element.style, { width: `${SIDE}px`, height: `${SIDE}px` });
    stage.append(this.element);
  }

  aim(at: Vec, finger?: Vec): void {
    this.target = { at, finger };
  }

  hide(): void {
    this.target = null;
  }

  paint(view: View, stage: Size, paintPhoto: Painter, paintOverlay: Painter): void {
    const target = this.isEnabled ? this.target : null;
    this.element.hidden = !target;
    if (!target) return;
    const { at, finger } = target;
    const corner = finger ? besideFinger(finger, stage) : this.dock(view.toScreen(at), stage);
    this.element.style.translate = `${Math.round(corner.x)}px ${Math.round(corner.y)}px`;
    const magnified = View.pinning(at, middle(LENS), view.scale * POWER, view.quarterTurns);
    paintPhoto(this.back.begin(magnified, LENS, true));
    const scene = this.overlay.begin(magnified, LENS, true);
    paintOverlay(scene);
    drawCrosshair(scene);
  }

  /** A top corner, changing sides only when the pointer comes near. */
  private dock(pointer: Vec, stage: Size): Vec {
    const reach = SIDE + EDGE + CLEARANCE;
    const fromSide = this.isOnLeft ? pointer.x : stage.width - pointer.x;
    if (pointer.y < reach && fromSide < Math.min(reach, stage.width / 2)) this.isOnLeft = !this.isOnLeft;
    return { x: this.isOnLeft ? EDGE : stage.width - SIDE - EDGE, y: EDGE };
  }
}

/** Above the finger, or to its side where there is no room above. */
function besideFinger(finger: Vec, stage: Size): Vec {
  const room = { width: stage.width - SIDE, height: stage.height - SIDE };
  const above = finger.y - CLEARANCE - SIDE;
  if (above >= 0) return keepInside({ x: finger.x - SIDE / 2, y: above }, room);
  const left = finger.x - CLEARANCE - SIDE;
  return { x: left >= 0 ? left : finger.x + CLEARANCE, y: clamp(above, 0, room.height) };
}

/** Four arms that leave the place itself uncovered. */
function drawCrosshair({ context }: Scene): void {
  const centre = middle(LENS);
  let arm = { x: 1, y: 0 };
  for (let count = 0; count < 4; count++) {
    strokeLine(context, add(centre, times(arm, 5)), add(centre, times(arm, 22)), 1);
    arm = normal(arm);
  }
}
