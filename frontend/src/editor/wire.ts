/**
 * The API lists regions beside points. In the browser they follow the points in one list, so that order,
 * undo, drafts and merging treat both alike.
 */

import { ABSENT, type Mark, type Point, type Rings, type Scheme, type Task, VISIBLE } from "./api";

type Region = { name: string; rings: Rings };

export function regionMark<T extends Region>(region: T): T & Mark {
  return { ...region, x: null, y: null, visibility: region.rings.length ? VISIBLE : ABSENT };
}

/** For anything that the API sends with `points`. */
export function joined<T extends { points: Mark[] | null }>(sent: T & { regions?: Region[] | null }): T {
  const { points, regions } = sent;
  if (!regions?.length) return sent;
  return { ...sent, regions: undefined, points: [...(points ?? []), ...regions.map(regionMark)] };
}

export function joinedTask({ proposed_regions, ...task }: Task & { proposed_regions?: Region[] }): Task {
  const proposal = joined({ points: task.proposal, regions: proposed_regions }).points;
  return { ...joined(task), proposal, draft: task.draft && joined(task.draft) };
}

export function joinedScheme(scheme: Scheme): Scheme {
  const blank = { label: "", meridian: "", hint_reviewed: true, reference: null, landmark: false };
  const regions = scheme.regions.map((region, number): Point => ({ ...blank, ...region, region: number }));
  return { ...scheme, points: [...scheme.points, ...regions] };
}

/** As the API takes it. */
export function parted<T extends { points: Mark[] }>(work: T): T & { regions?: Region[] } {
  const regions = work.points.flatMap(({ name, rings }) => (rings ? { name, rings } : []));
  return regions.length ? { ...work, points: work.points.filter(({ rings }) => !rings), regions } : work;
}
