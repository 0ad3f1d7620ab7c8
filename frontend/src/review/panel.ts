import { button, setPressed, setText, stamp } from "../canvas/controls";
import { ABSENT, OCCLUDED, type Point } from "../editor/api";
import { markCurrent, showPoint } from "../editor/panel";
import { shortName, subtitle } from "../editor/words";
import { find } from "../lib/dom";
import type { Comparison } from "./comparison";
import { finding, mainAction, stateName } from "./words";

/** The side panel: the current point and how it stands, and the list of all points. */
export class Panel {
  private readonly list = find("#points");
  private points: Point[] = [];

  constructor(private readonly onChoose: (point: Point) => void) {}

  render(comparison: Comparison): void {
    const { point, state, visibility, proposal } = comparison;
    showPoint(point);
    find("#finding").dataset.state = state;
    setText(find("#finding"), finding(comparison));
    setText(find("span", button("accept")), mainAction(comparison));
    button("accept").classList.toggle("quiet", state === "split" && !proposal);
    setPressed("occluded", visibility === OCCLUDED);
    setPressed("absent", visibility === ABSENT);
    button("cancel").hidden = !proposal;
    button("accept-all").hidden = proposal !== null;
    button("reopen").hidden = state !== "decided" && state !== "flagged";
    this.renderList(comparison);
  }

  private renderList(comparison: Comparison): void {
    const { points, open } = comparison;
    if (points.length !== this.points.length || points.some((point, index) => point !== this.points[index])) {
      this.points = points;
      this.list.replaceChildren(...points.map((point) => this.row(point)));
    }
    const count = open.length;
    const text = ngettext("%(count)s open point", "%(count)s open points", count);
    setText(find("#point-count"), interpolate(text, { count }, true));
    points.forEach((point, index) => {
      const row = find("button", this.list.children[index]);
      const state = comparison.stateOf(point);
      row.dataset.state = state;
      setText(find(".state", row), stateName(state));
      if (point === comparison.point) markCurrent(this.list, row);
    });
  }

  private row(point: Point): HTMLElement {
    const item = stamp("#point-row");
    const row = find("button", item);
    row.dataset.name = point.name;
    find(".name", row).textContent = shortName(point);
    find(".description", row).textContent = subtitle(point);
    row.addEventListener("click", () => this.onChoose(point));
    return item;
  }
}
