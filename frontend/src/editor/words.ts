import type { Point, Task } from "./api";
import type { PointState, Sheet } from "./sheet";

/** A point's name without the suffix for its side. */
export function code(point: Point): string {
  return point.side ? point.name.replace(/_[LR]$/, "") : point.name;
}

/** Short enough for the photo: "ST2 L". */
export function shortName(point: Point): string {
  const name = code(point);
  if (name === point.name) return name;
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
    visible: gettext("Placed"),
    occluded: gettext("Hidden"),
    absent: gettext("Absent"),
  }[state];
}

/** What the rater can do next. */
export function prompt(sheet: Sheet, isSweeping: boolean): string {
  const say = (text: string) => interpolate(text, { name: shortName(sheet.point) }, true);
  if (!sheet.isArmed) {
    const isFresh = sheet.task.proposal && !sheet.task.draft && !sheet.task.revision;
    if (isFresh) return gettext("These points are proposed. Drag any that are wrong, then submit.");
    return gettext("Drag any point to adjust it, then submit.");
  }
  if (sheet.places[sheet.current]) {
    if (isSweeping) return say(gettext("Click or tap to move %(name)s, or keep it with Next image."));
    return say(gettext("Click or tap to move %(name)s."));
  }
  if (sheet.isNextOccluded) return say(gettext("Click or tap where %(name)s lies hidden."));
  return say(gettext("Click or tap to place %(name)s."));
}
