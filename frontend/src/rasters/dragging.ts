import { subtract, type Vec } from "../canvas/geometry";

/** Takes how far the pointer is from where it went down, in CSS pixels. */
export type Drag = (by: Vec) => void;

const MIDDLE_BUTTON = 1;

/** A drag with the middle button, or with Ctrl or ⌘ held. If `begin` takes it, no tool sees it. */
export function watchDrags(stage: HTMLElement, begin: () => Drag | undefined): void {
  let current: { id: number; from: Vec; drag: Drag } | null = null;
  const first = { capture: true };
  const onDown = (event: PointerEvent) => {
    const isAsked = event.button === MIDDLE_BUTTON || (!event.button && (event.ctrlKey || event.metaKey));
    const drag = isAsked && begin();
    if (!drag) return;
    event.stopPropagation();
    stage.setPointerCapture(event.pointerId);
    current = { id: event.pointerId, from: { x: event.clientX, y: event.clientY }, drag };
  };
  const onMove = (event: PointerEvent) => {
    if (current?.id !== event.pointerId) return;
    current.drag(subtract({ x: event.clientX, y: event.clientY }, current.from));
  };
  stage.addEventListener("pointerdown", onDown, first);
  stage.addEventListener("pointermove", onMove, first);
  // On Windows the middle button would start scrolling the page.
  stage.addEventListener("mousedown", (event) => current && event.preventDefault());
  stage.addEventListener("lostpointercapture", (event) => {
    if (current?.id === event.pointerId) current = null;
  });
}
