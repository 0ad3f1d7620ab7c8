import { stamp } from "../canvas/controls";
import type { Point } from "../editor/api";
import { ask } from "../editor/messages";
import { listNames, shortName } from "../editor/words";
import { find } from "../lib/dom";
import type { Return } from "./api";
import type { Comparison } from "./comparison";
import { describeOpinion, raterName } from "./words";

/** Resolves to whether the mean may be taken for these points. Those with no majority raise a question. */
export async function confirmMean(comparison: Comparison, points: Point[]): Promise<boolean> {
  const split = points.filter((point) => comparison.stateOf(point) === "split");
  if (!split.length) return true;
  const dialog = find<HTMLDialogElement>("#split-dialog");
  find(".names", dialog).textContent = listNames(split);
  const kind = split.every(({ region }) => region !== undefined) ? "regions" : "points";
  for (const text of dialog.querySelectorAll<HTMLElement>("[data-for]"))
    text.hidden = text.dataset.for !== kind;
  return (await ask(dialog)) === "accept";
}

/** Asks who should look again at which points. What was entered stays until it is sent, or the marks change. */
export class ReturnDialog {
  private readonly dialog = find<HTMLDialogElement>("#return-dialog");
  private readonly note = find<HTMLTextAreaElement>("textarea", this.dialog);
  private unsent: { target: number; basis: string } | null = null;

  constructor() {
    this.dialog.addEventListener("change", () => this.enableAnswers());
  }

  async ask(comparison: Comparison): Promise<Return | null> {
    const { target, basis } = comparison.data;
    if (this.unsent?.target !== target) this.note.value = "";
    if (this.unsent?.basis !== basis) this.fill(comparison);
    this.enableAnswers();
    const answer = await ask(this.dialog);
    this.unsent = { target, basis: answer && basis };
    if (!answer) return null;
    const raters = answer === "raters" ? this.chosen("raters").map(Number) : [];
    return { points: this.chosen("points"), raters, note: this.note.value.trim() };
  }

  clear(): void {
    this.unsent = null;
  }

  private fill(comparison: Comparison): void {
    const { opinions, open, point } = comparison;
    const raters = opinions.map((opinion) => {
      const { id, can_return } = opinion.rater;
      const remark = can_return ? describeOpinion(comparison, opinion) : gettext("Cannot annotate here");
      return choice(raterName(opinion), remark, {
        value: String(id),
        checked: can_return && opinion.isLeftOut,
        disabled: !can_return,
      });
    });
    const points = [...new Set([point, ...open])].map((each) =>
      choice(shortName(each), "", { value: each.name, checked: open.includes(each) || !open.length }),
    );
    find(".raters", this.dialog).replaceChildren(...raters);
    find(".points", this.dialog).replaceChildren(...points);
  }

  private chosen(list: "raters" | "points"): string[] {
    return [...this.dialog.querySelectorAll<HTMLInputElement>(`.${list} :checked`)].map(({ value }) => value);
  }

  private enableAnswers(): void {
    const [raters, points] = [this.chosen("raters").length, this.chosen("points").length];
    find<HTMLButtonElement>("button[value=raters]", this.dialog).disabled = !raters || !points;
    find<HTMLButtonElement>("button[value=another]", this.dialog).disabled = !points;
  }
}

function choice(name: string, remark: string, input: Partial<HTMLInputElement>): HTMLElement {
  const row = stamp("#choice-row");
  Object.assign(find("input", row), input);
  find("strong", row).textContent = name;
  find("span", row).textContent = remark;
  return row;
}
