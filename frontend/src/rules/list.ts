import { setText, stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import type { Preview, RuledPoint } from "./api";

/** Each point with its rule in words. Rows are kept, so that the focus and the scroll position are too. */
export function showList(preview: Preview, selected: string, select: (name: string) => void): void {
  const given = new Set(preview.landmarks.map(({ name }) => name));
  const hasBuiltIn = preview.points.some(({ rule, own }) => rule && !own);
  const wordsOf = ({ name, words }: RuledPoint) =>
    words || (given.has(name) ? gettext("Experts place it.") : gettext("No rule, so it is not proposed."));
  for (const [selector, isHelper] of [
    ["#point-rules", false],
    ["#helper-rules", true],
  ] as const) {
    const [list, points] = [find(selector), preview.points.filter(({ helper }) => helper === isHelper)];
    while (list.children.length > points.length) list.lastElementChild?.remove();
    points.forEach((point, index) => {
      const row = find("button", list.children[index] ?? list.appendChild(stamp("#rule-row")));
      setText(find("strong", row), point.name);
      setText(find(".words", row), wordsOf(point));
      find(".badge", row).hidden = !point.own || !hasBuiltIn;
      row.ariaCurrent = point.name === selected ? "true" : null;
      row.onclick = () => select(point.name);
    });
  }
}
