/** The scheme that is being edited. A draft is never altered: each edit makes a new one, so undo is cheap. */

import { dependents, dropDependents, dropRule, type Rules, redirect, renameRule } from "./rules";

export type Place = [x: number, y: number];
export type Pair = [string, string];
export type Hint = { en?: string; zh?: string };
export type Change = (draft: Draft) => Draft;

/** What the catalogue says of a point. It is shown, never saved. */
export interface Wording {
  code: string;
  label: string;
  meridian: string;
  hint: Hint;
}

export interface Point {
  name: string;
  landmark: boolean;
  hint: Hint;
  /** Text while it is no valid number, so that a slip is refused and not dropped. */
  tolerance_mm: number | string | null;
  reference: Place | null;
  wording?: Wording;
}

export interface Region {
  name: string;
  hint: Hint;
}

export interface Draft {
  name: string;
  points: Point[];
  regions: Region[];
  pairs: Pair[];
  lines: Pair[];
  normalise: Pair | null;
  picture: string | null;
  detector: string | null;
  rules: Rules;
}

export const EMPTY: Draft = {
  name: "points",
  points: [],
  regions: [],
  pairs: [],
  lines: [],
  normalise: null,
  picture: null,
  detector: null,
  rules: {},
};

export const namesOf = (draft: Draft): string[] => draft.points.map(({ name }) => name);

/** Of the points and the regions. */
export const allNamesOf = (draft: Draft): string[] =>
  [...draft.points, ...draft.regions].map(({ name }) => name);

export const joins = (pair: Pair, other: Pair): boolean => other.every((name) => pair.includes(name));

/** The draft as a scheme file holds it. Half a normalising pair is none. */
export function definition(draft: Draft): object {
  return {
    ...draft,
    points: draft.points.map(({ wording: _, ...point }) => point),
    normalise: draft.normalise?.every(Boolean) ? draft.normalise : null,
  };
}

/** A scheme that says Hegu has LI4. */
export function has(draft: Draft, name: string): boolean {
  return draft.points.some((point) => point.name === name || point.wording?.code === name);
}

export function updatePoint(draft: Draft, name: string, fields: Partial<Point>): Draft {
  const points = draft.points.map((point) => (point.name === name ? { ...point, ...fields } : point));
  return { ...draft, points };
}

export function movePoint(draft: Draft, name: string, to: number): Draft {
  const points = draft.points.filter((point) => point.name !== name);
  points.splice(Math.max(to, 0), 0, ...draft.points.filter((point) => point.name === name));
  return { ...draft, points };
}

/** The name by which rules can go on finding a point that has a built-in rule. */
function codeOf(draft: Draft, name: string): string {
  return draft.points.find((point) => point.name === name)?.wording?.code || name;
}

/** A point that other rules build on stays as their helper point. A landmark takes its rules with it. */
function rulesWithout(draft: Draft, name: string): Rules {
  const { rules, detector } = draft;
  if (Object.hasOwn(rules, name)) return dependents(rules, name).length ? rules : dropRule(rules, name);
  return detector ? redirect(rules, name, codeOf(draft, name)) : dropDependents(rules, name);
}

function rulesRenamed(draft: Draft, old: string, name: string, detected: string[]): Rules {
  const rules = renameRule(draft.rules, old, name);
  if (detected.includes(old)) return rules;
  const isBuiltIn = draft.detector && !Object.hasOwn(draft.rules, old);
  return redirect(rules, old, isBuiltIn ? codeOf(draft, old) : name);
}

export function removePoint(draft: Draft, name: string): Draft {
  const isKept = (pair: Pair) => !pair.includes(name);
  return {
    ...draft,
    points: draft.points.filter((point) => point.name !== name),
    pairs: draft.pairs.filter(isKept),
    lines: draft.lines.filter(isKept),
    normalise: draft.normalise?.includes(name) ? null : draft.normalise,
    rules: rulesWithout(draft, name),
  };
}

/** `detected` lists the detector's landmarks, whose names stay as they are inside rules. */
export function renamePoint(draft: Draft, old: string, name: string, detected: string[]): Draft {
  const rename = (pair: Pair) => pair.map((member) => (member === old ? name : member)) as Pair;
  return {
    ...updatePoint(draft, old, { name }),
    pairs: draft.pairs.map(rename),
    lines: draft.lines.map(rename),
    normalise: draft.normalise && rename(draft.normalise),
    rules: rulesRenamed(draft, old, name, detected),
  };
}

/** Segments that continue one another, grouped as one line each. */
export function chains(lines: Pair[]): Pair[][] {
  const all: Pair[][] = [];
  for (const line of lines) {
    const chain = all.find((other) => other.at(-1)?.[1] === line[0]);
    if (chain) chain.push(line);
    else all.push([line]);
  }
  return all;
}
