import { clamp } from "../canvas/geometry";

/** Within this many pixels of its top or bottom, a drag scrolls the list. */
const EDGE = 24;

type AtIndex = (index: number) => void;

/** Reordering by a row's grip. Pointer events serve a finger too, which the browser's own dragging does not. */
export function setUpDragging(list: HTMLElement, pick: AtIndex, moveTo: AtIndex): void {
  let y = 0;
  let frame = 0;

  function follow(): void {
    const { top, bottom } = list.getBoundingClientRect();
    list.scrollTop += (Math.min(y - top - EDGE, 0) + Math.max(y - bottom + EDGE, 0)) / 4;
    const height = list.firstElementChild?.getBoundingClientRect().height ?? 1;
    const row = Math.floor((clamp(y, top, bottom - 1) - top + list.scrollTop) / height);
    moveTo(Math.min(row, list.children.length - 1));
  }

  function keepFollowing(): void {
    follow();
    frame = requestAnimationFrame(keepFollowing);
  }

  list.onpointerdown = (event) => {
    const row = (event.target as Element).closest(".grip")?.parentElement;
    if (!row || event.button || !event.isPrimary) return;
    event.preventDefault();
    list.setPointerCapture(event.pointerId);
    list.classList.add("dragging");
    y = event.clientY;
    pick([...list.children].indexOf(row));
  };
  list.onpointermove = (event) => {
    // A finger that merely rests on a grip near the edge must not set the list rolling.
    if (!list.hasPointerCapture(event.pointerId) || (!frame && Math.abs(event.clientY - y) < 4)) return;
    y = event.clientY;
    cancelAnimationFrame(frame);
    keepFollowing();
  };
  list.onlostpointercapture = ({ target }) => {
    if (target !== list) return;
    cancelAnimationFrame(frame);
    frame = 0;
    list.classList.remove("dragging");
  };
}
