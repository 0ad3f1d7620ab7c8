import { button, setPressed, setText, stamp } from "../canvas/controls";
import { lookOfPoint, paintSwatch } from "../canvas/palette";
import { find } from "../lib/dom";
import { ABSENT, OCCLUDED, type Point, type Scheme, VISIBLE } from "./api";
import { Reference } from "./reference";
import type { Sheet } from "./sheet";
import { shortName, stateName, subtitle, title } from "./words";

/** The side panel: the current point with its hint and picture, and the list of all points. */
export class Panel {
  private readonly list = find("#points");
  private readonly reference = new Reference();
  private scheme: Scheme | null = null;
  private rows: HTMLElement[] = [];

  constructor(private readonly onChoose: (index: number) => void) {}

  render(sheet: Sheet): void {
    if (sheet.scheme !== this.scheme) this.build(sheet.scheme);
    this.renderPoint(sheet);
    this.renderList(sheet);
    const total = sheet.marks.length;
    const count = total - sheet.undecided.length;
    setText(find("#point-count"), interpolate(gettext("%(count)s of %(total)s"), { count, total }, true));
    Object.assign(find("#point-progress"), { max: total, value: count });
    this.renderDoubts(sheet);
    button("comment").classList.toggle("noted", sheet.comment !== "");
  }

  private build(scheme: Scheme): void {
    this.scheme = scheme;
    this.reference.setScheme(scheme);
    const items = scheme.points.map(() => stamp("#point-row"));
    this.rows = scheme.points.map((point, index) => {
      const row = find("button", items[index]);
      row.dataset.name = point.name;
      row.classList.toggle("region", point.region !== undefined);
      paintSwatch(find(".swatch", row), lookOfPoint(point));
      find(".name", row).textContent = shortName(point);
      find(".description", row).textContent = subtitle(point);
      row.addEventListener("click", () => this.onChoose(index));
      return row;
    });
    this.list.replaceChildren(...items);
  }

  private renderPoint(sheet: Sheet): void {
    const { point, visibility } = sheet;
    showPoint(point);
    this.reference.show(point);
    setPressed("visible", visibility === VISIBLE);
    setPressed("occluded", visibility === OCCLUDED);
    setPressed("absent", visibility === ABSENT);
    const index = sheet.selected ?? -1;
    const selected = sheet.scheme.points[index];
    setText(find("#selected"), selected ? shortName(selected) : "");
    button("clear").disabled = !selected;
    for (const way of ["left", "up", "down", "right"]) button(way).disabled = !sheet.places[index];
  }

  /** The bar stays for the whole image, so that the list does not jump when the last doubt goes. */
  private renderDoubts({ doubtful, current, task }: Sheet): void {
    const hasDoubts = task.doubtful.length || task.carry?.points.some((mark) => mark.doubtful);
    find("#doubts").hidden = !hasDoubts || task.revision > 0;
    const count = doubtful.length;
    setText(find("span", button("doubt")), interpolate(gettext("%(count)s to check"), { count }, true));
    button("doubt").disabled = !count;
    button("confirm").disabled = !doubtful.includes(current);
  }

  private renderList(sheet: Sheet): void {
    const { places } = sheet;
    this.rows.forEach((row, index) => {
      const state = sheet.stateOf(index);
      if (row.dataset.state !== state) {
        row.dataset.state = state;
        find(".state", row).textContent = stateName(state);
      }
      const at = places[index];
      row.dataset.at = at ? `${at.x} ${at.y}` : "";
    });
    const row = this.rows[sheet.current];
    if (row) markCurrent(this.list, row);
  }
}

/** Fill in the point's name, side and hint. */
export function showPoint(point: Point): void {
  const sides = { L: gettext("Subject's left"), R: gettext("Subject's right"), "": "" };
  paintSwatch(find("#point .swatch"), lookOfPoint(point));
  setText(find("#point-name"), title(point));
  setText(find("#point-description"), subtitle(point));
  setText(find("#point-side"), sides[point.side]);
  setText(find("#point-hint"), point.hint);
  find("#hint-unreviewed").hidden = !point.hint || point.hint_reviewed;
}

/** The current row is brought into view, and is the list's one stop for the Tab key. */
export function markCurrent(list: HTMLElement, row: HTMLElement): void {
  const before = list.querySelector("[aria-current]");
  if (row === before) return;
  before?.removeAttribute("aria-current");
  before?.setAttribute("tabindex", "-1");
  row.setAttribute("aria-current", "true");
  row.tabIndex = 0;
  if (list.contains(document.activeElement)) row.focus({ preventScroll: true });
  const { scrollTop, clientHeight } = list;
  const isInView = row.offsetTop >= scrollTop && row.offsetTop + row.offsetHeight <= scrollTop + clientHeight;
  if (!isInView) list.scrollTop = row.offsetTop - (clientHeight - row.offsetHeight) / 4;
  // On a phone the list runs sideways.
  list.scrollLeft = row.offsetLeft - (list.clientWidth - row.offsetWidth) / 2;
}
