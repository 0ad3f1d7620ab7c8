import { find } from "../lib/dom";
import { times, type Vec } from "./geometry";
import { turn } from "./view";
import type { Viewport } from "./viewport";

const ZOOM_STEP = 1.5;

/** Writing the same text again would cost a layout, and make a screen reader repeat it. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function button(action: string): HTMLButtonElement {
  return find(`[data-action="${action}"]`);
}

export function setPressed(action: string, isPressed: boolean): void {
  button(action).setAttribute("aria-pressed", String(isPressed));
}

/** A fresh copy of the element in a <template>. */
export function stamp(selector: string): HTMLElement {
  return find<HTMLTemplateElement>(selector).content.firstElementChild?.cloneNode(true) as HTMLElement;
}

/** Press the chosen tool's button, and show only what lists that tool in `data-tools`. */
export function showTool(chosen: string, tools: readonly string[]): void {
  for (const tool of tools) setPressed(tool, tool === chosen);
  for (const pane of document.querySelectorAll<HTMLElement>("[data-tools]")) {
    pane.hidden = !pane.dataset.tools?.split(" ").includes(chosen);
  }
}

export function zoomActions(viewport: Viewport): Record<string, () => void> {
  return {
    "zoom-in": () => viewport.zoom(ZOOM_STEP),
    "zoom-out": () => viewport.zoom(1 / ZOOM_STEP),
    fit: () => viewport.fit(),
  };
}

export function loupeActions(viewport: Viewport): Record<string, () => void> {
  return {
    loupe: () => {
      viewport.loupe.isEnabled = !viewport.loupe.isEnabled;
      setPressed("loupe", viewport.loupe.isEnabled);
      viewport.redraw();
    },
  };
}

/**
 * The four arrows. `move` returns the new place, if there is one.
 * One step is a pixel of the image, or of the screen when zoomed in further; with Shift, ten.
 */
export function nudgeActions(
  viewport: Viewport,
  move: (by: Vec) => Vec | null | undefined,
): Record<string, (event: { shiftKey: boolean }) => void> {
  const towards = (x: number, y: number) => (event: { shiftKey: boolean }) => {
    const { scale, quarterTurns } = viewport.view;
    const step = Math.min(1, 1 / scale) * (event.shiftKey ? 10 : 1);
    const at = move(times(turn({ x, y }, -quarterTurns), step));
    if (!at) return;
    viewport.reveal(at);
    viewport.magnify(at);
  };
  return { left: towards(-1, 0), right: towards(1, 0), up: towards(0, -1), down: towards(0, 1) };
}
