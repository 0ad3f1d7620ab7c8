import type { Point, Task } from "./api";
import type { PointState, Sheet } from "./sheet";

/** A point's name without the suffix for its side. */
function code(point: Point): string {
  return point.side ? point.name.replace(/_[LR]$/, "") : point.name;
}

/** The Chinese end of the label ("Hegu 合谷"), for those who read the page in Chinese. */
function characters({ label }: Point): string {
  const isChinese = document.documentElement.lang.startsWith("zh");
  return (isChinese && label.match(/\p{Script=Han}.*/u)?.[0]) || "";
}

/** What the reader knows the point by: "LI4", or in Chinese "合谷". One of several sites keeps its number. */
export function title(point: Point): string {
  const [name, chinese] = [code(point), characters(point)];
  return chinese ? chinese + (name.match(/\.(\d+)$/)?.[1] ?? "") : name;
}

/** The point's other names: "Hegu 合谷", or in Chinese "LI4 Hegu". */
export function subtitle(point: Point): string {
  const chinese = characters(point);
  return chinese ? `${code(point)} ${point.label.replace(chinese, "")}`.trim() : point.label;
}

/** Short enough for the photo: "ST2 L". */
export function shortName(point: Point): string {
  const name = title(point);
  if (code(point) === point.name) return name;
  return interpolate(point.side === "L" ? gettext("%(name)s L") : gettext("%(name)s R"), { name }, true);
}

export function listNames(points: Point[]): string {
  const most = 8;
  const names = points.slice(0, most).map(shortName);
  return (points.length > most ? [...names, "…"] : names).join(", ");
}

export function sideName(side: Task["side"]): string {
  return { left: gettext("Left side"), right: gettext("Right side"), "": "" }[side];
}

export function stateName(state: PointState): string {
  return {
    open: gettext("To do"),
    proposed: gettext("Proposed"),
    doubtful: gettext("Check"),
    visible: gettext("Placed"),
    occluded: gettext("Hidden"),
    absent: gettext("Absent"),
    unfinished: gettext("Not closed"),
    drawn: gettext("Drawn"),
  }[state];
}

/** What the rater can do next. */
export function prompt(sheet: Sheet, isSweeping: boolean): string {
  const say = (text: string) => interpolate(text, { name: shortName(sheet.point) }, true);
  if (!sheet.isArmed) {
    if (sheet.doubtful.length) {
      return gettext("Check the points in dashed rings, then submit.");
    }
    if (sheet.task.anchors.length) return gettext("Drag a landmark and the points follow. Then submit.");
    const isFresh = sheet.task.proposal && !sheet.task.draft && !sheet.task.revision;
    if (isFresh) return gettext("These points are proposed. Drag any that are wrong, then submit.");
    return gettext("Drag any point to adjust it, then submit.");
  }
  if (sheet.places[sheet.current]) {
    if (isSweeping) return say(gettext("Click or tap to move %(name)s, or keep it with Next image."));
    return say(gettext("Click or tap to move %(name)s."));
  }
  if (sheet.anchors.includes(sheet.current) && !sheet.isNextOccluded) {
    return say(gettext("Click or tap to place the landmark %(name)s. Other points follow from it."));
  }
  if (sheet.isNextOccluded) return say(gettext("Click or tap where %(name)s lies hidden."));
  return say(gettext("Click or tap to place %(name)s."));
}
