import { setText, stamp } from "../canvas/controls";
import { paintSwatch, raterLook } from "../canvas/palette";
import { belongsToFocus } from "../editor/keys";
import { find } from "../lib/dom";
import type { Comparison } from "./comparison";
import { describeOpinion, letter, raterName } from "./words";

/** Told a rater's place in the list. */
type Action = (number: number, event: Event) => void;

const KEYS = 9;

/** Each rater's word on the current point, with the buttons and digit keys that pick or drop them. */
export class RaterList {
  private readonly list = find("#raters");

  constructor(private readonly actions: { pick: Action; drop: Action }) {
    addEventListener("keydown", (event) => this.onKey(event));
  }

  render(comparison: Comparison): void {
    const { opinions, proposal } = comparison;
    // Rows are kept, and with them the focus.
    while (this.list.children.length > opinions.length) this.list.lastElementChild?.remove();
    for (const opinion of opinions) {
      const row = this.list.children[opinion.number] ?? this.list.appendChild(this.row(opinion.number));
      const isDropped = proposal?.action === "drop" && opinion.isLeftOut;
      row.classList.toggle("left-out", opinion.isLeftOut);
      setText(find(".name", row), raterName(opinion));
      setText(find(".opinion", row), describeOpinion(comparison, opinion));
      find<HTMLButtonElement>("[name=pick]", row).disabled = !opinion.mark;
      find("[name=drop]", row).ariaPressed = String(isDropped);
    }
  }

  private row(number: number): HTMLElement {
    const row = stamp("#rater-row");
    paintSwatch(find(".swatch", row), raterLook(number));
    const labels = { pick: gettext("Pick rater %(letter)s"), drop: gettext("Drop rater %(letter)s") };
    for (const name of ["pick", "drop"] as const) {
      const button = find(`[name=${name}]`, row);
      button.ariaLabel = interpolate(labels[name], { letter: letter(number) }, true);
      button.addEventListener("click", (event) => this.actions[name](number, event));
      if (number >= KEYS) continue;
      button.ariaKeyShortcuts = `${name === "drop" ? "Shift+" : ""}${number + 1}`;
      button.title = `${button.ariaLabel} (${button.ariaKeyShortcuts})`;
    }
    return row;
  }

  /** By the key's place, since Shift, and on some layouts its absence, turns a digit into a sign. */
  private onKey(event: KeyboardEvent): void {
    const digit = (event.code?.match(/^Digit([1-9])$/) ?? event.key?.match(/^([1-9])$/))?.[1];
    if (!digit || event.ctrlKey || event.metaKey || event.altKey || belongsToFocus(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!event.repeat) this.actions[event.shiftKey ? "drop" : "pick"](Number(digit) - 1, event);
  }
}
