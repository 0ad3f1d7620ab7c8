import { stamp } from "../canvas/controls";
import { find } from "../lib/dom";

export type Action = (event: MouseEvent | KeyboardEvent) => void;

/** A key pressed sooner than this after something new appeared was meant for what came before. */
export const GLANCE_MS = 500;

/**
 * Connect the page's `data-action` buttons. A key is only ever a button's `aria-keyshortcuts`, so whatever
 * the keyboard does can be done by touch, and the shortcut sheet cannot fall out of date.
 */
export function bindActions(actions: Record<string, Action>, root: ParentNode = document): void {
  const byKey = new Map<string, HTMLButtonElement>();
  for (const button of root.querySelectorAll<HTMLButtonElement>("[data-action]")) {
    button.addEventListener("click", (event) => actions[button.dataset.action ?? ""]?.(event));
    const keys = button.getAttribute("aria-keyshortcuts")?.split(" ") ?? [];
    for (const key of keys) byKey.set(key.toLowerCase(), button);
    if (keys[0]) describe(button, keys[0]);
  }
  addEventListener("keydown", (event) => {
    // A held Enter would otherwise answer the very question that it raised.
    if (event.repeat && event.key === "Enter" && !isField(event.target)) event.preventDefault();
    const name = nameOf(event);
    const button = (event.shiftKey && byKey.get(`shift+${name}`)) || byKey.get(name);
    if (!button || belongsToFocus(event)) return;
    event.preventDefault();
    if (button.disabled || (event.repeat && !("repeat" in button.dataset))) return;
    actions[button.dataset.action ?? ""]?.(event);
  });
  // A clicked button hands the focus to the photo, so that Enter still submits.
  find("#editor").addEventListener("mousedown", (event) => {
    if (!(event.target as Element).closest("button")) return;
    event.preventDefault();
    find("#stage").focus();
  });
}

function nameOf(event: KeyboardEvent): string {
  const key = event.key === "+" ? "plus" : (event.key?.toLowerCase() ?? "");
  if (event.altKey) return "";
  if (!event.ctrlKey && !event.metaKey) return key;
  return `control+${event.shiftKey ? "shift+" : ""}${key}`;
}

function isField(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches("input, textarea, select");
}

export function belongsToFocus({ target, key }: KeyboardEvent): boolean {
  if (document.querySelector("dialog[open]")) return true;
  if (isField(target)) return key !== "Escape";
  return key === "Enter" && target instanceof Element && target.matches("a, button, summary");
}

const KEY_CAPS: Record<string, string> = {
  Control: /Mac|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl",
  Escape: "Esc",
  Plus: "+",
  ArrowLeft: "←",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowRight: "→",
};

/** Put a button's key into its tooltip and onto the shortcut sheet. */
function describe(button: HTMLButtonElement, key: string): void {
  const name = button.title || button.ariaLabel || button.textContent?.trim();
  const cap = key.replace(/\w+/g, (part) => KEY_CAPS[part] ?? part);
  button.title = `${name} (${cap})`;
  const row = stamp("#shortcut-row");
  find("dt", row).textContent = name ?? "";
  find("kbd", row).textContent = cap;
  find("#shortcuts").append(row);
}
