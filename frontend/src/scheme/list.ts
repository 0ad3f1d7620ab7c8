import { setText, stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import { movePoint, type Point, removePoint } from "./draft";
import { setUpDragging } from "./dragging";
import type { Store } from "./store";

/** The ordered points: choosing, moving and removing one. */
export function setUpList(store: Store): void {
  const list = find("#points");
  const [up, down] = [find<HTMLButtonElement>("#move-up"), find<HTMLButtonElement>("#move-down")];
  let shown = "";

  function select(index: number): void {
    const point = store.draft.points[index];
    if (point) store.select(point.name);
  }

  function move(to: number): void {
    const name = store.point?.name ?? "";
    if (to === store.index || !store.draft.points[to]) return;
    const news = interpolate(gettext("%(name)s is now number %(number)s."), { name, number: to + 1 }, true);
    store.edit((draft) => movePoint(draft, name, to), { field: `order of ${name}`, news });
  }

  function remove(): void {
    const name = store.point?.name ?? "";
    const after = removePoint(store.draft, name);
    const lost = (point: Point) =>
      Object.hasOwn(store.draft.rules, point.name) && !Object.hasOwn(after.rules, point.name);
    const count = after.points.filter(lost).length;
    const removed = interpolate(gettext("%(name)s removed."), { name }, true);
    const loss = ngettext("%(count)s point lost its rule.", "%(count)s points lost their rules.", count);
    store.edit(() => after, { news: count ? `${removed} ${interpolate(loss, { count }, true)}` : removed });
  }

  list.onclick = ({ target }) => {
    const row = (target as Element).closest("button")?.parentElement;
    if (row) select([...list.children].indexOf(row));
  };
  list.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) (event.altKey ? move : select)(store.index + step);
    else if (event.key === "Delete") remove();
    else return;
    event.preventDefault();
    list.querySelector<HTMLElement>("[aria-current=true]")?.focus({ preventScroll: true });
  };
  up.onclick = () => move(store.index - 1);
  down.onclick = () => move(store.index + 1);
  find("#remove-point").onclick = remove;
  setUpDragging(list, select, move);

  store.onRender(() => {
    const { points, picture } = store.draft;
    const { index } = store;
    // Rows are filled in place, so that the one under the pointer or with the focus lives on.
    while (list.children.length > points.length) list.lastElementChild?.remove();
    for (const [at, point] of points.entries()) {
      fill(list.children[at] ?? list.appendChild(stamp("#point-row")), point, at === index, Boolean(picture));
    }
    setText(find("#point-count"), String(points.length));
    [up.disabled, down.disabled] = [index === 0, index === points.length - 1];
    const current = `${index} ${store.point?.name}`;
    if (current !== shown) reveal(list, list.children[index]);
    shown = current;
  });
}

function fill(row: Element, point: Point, isSelected: boolean, hasPicture: boolean): void {
  const button = find("button", row);
  [button.ariaCurrent, button.tabIndex] = [String(isSelected), isSelected ? 0 : -1];
  setText(find("strong", row), point.name);
  setText(find(".label", row), point.wording?.label ?? "");
  find(".is-landmark", row).hidden = !point.landmark;
  find(".is-unplaced", row).hidden = !hasPicture || Boolean(point.reference);
}

/** Unlike scrollIntoView, this leaves the page where it is. */
function reveal(list: Element, row?: Element): void {
  if (!row) return;
  const [outer, inner] = [list.getBoundingClientRect(), row.getBoundingClientRect()];
  list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}
