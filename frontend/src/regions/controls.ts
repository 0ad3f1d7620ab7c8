import "./regions.css";
import { button, setPressed } from "../canvas/controls";
import { type Action, bindActions } from "../editor/keys";
import { toast } from "../editor/messages";
import { find } from "../lib/dom";
import { type Board, close, type Mode, type Outline, toggle } from "./outline";

const MODES: Mode[] = ["redraw", "mend", "add"];

/** The buttons and the help for regions, which wait in a template until a scheme has some. */
export class Controls {
  constructor(parent: HTMLElement, board: () => Board | null, more: Record<string, Action> = {}) {
    const content = (selector: string) => find<HTMLTemplateElement>(selector).content;
    const choose = (mode: Mode) => () => {
      const current = board();
      current?.change(toggle(current.outline, mode));
    };
    const modes = Object.fromEntries(MODES.map((mode) => [`region-${mode}`, choose(mode)]));
    const buttons = document.importNode(content("#region-controls"), true);
    bindActions({ ...modes, ...more }, buttons);
    parent.prepend(buttons);
    find("#shortcuts").previousElementSibling?.before(content("#region-help"));
  }

  /** With no outline, the current mark is a point. */
  render(outline: Outline | null): void {
    find("#editor").classList.toggle("on-region", outline !== null);
    button("occluded").disabled = outline !== null;
    for (const mode of MODES) {
      setPressed(`region-${mode}`, outline?.sketch?.mode === mode);
      button(`region-${mode}`).disabled = !outline || (mode !== "redraw" && !outline.shape.length);
    }
    find("#editor").classList.toggle("undrawn", outline?.shape.length === 0);
  }
}

/** Closes the open line, or says why it cannot. False if there is none. */
export function closeLine(board: Board | null): boolean {
  if (!board?.outline.sketch?.path.length) return false;
  const closed = close(board.outline);
  if (closed) board.change(closed);
  else toast(gettext("This line encloses nothing yet. Add a corner, or clear it."));
  return true;
}

/** What to do next with an open line, or with one that waits for its first corner. */
export function drawingPrompt({ sketch }: Outline, name: string): string | undefined {
  if (!sketch) return undefined;
  const starts = {
    redraw: gettext("Click or tap the corners of %(name)s, or trace round it."),
    add: gettext("Draw another part of %(name)s. Inside a part, it cuts a hole."),
    mend: gettext("Start on the outline, draw its new course, and end on the outline."),
  };
  const isBegun = sketch.path.length > 0 && sketch.mode !== "mend";
  const text = isBegun ? gettext("Go on round %(name)s. Its first corner closes it.") : starts[sketch.mode];
  return interpolate(text, { name }, true);
}
