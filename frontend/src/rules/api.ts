import type { Box, Size } from "../canvas/geometry";
import type { PhotoSource } from "../canvas/photo";
import type { Place } from "../scheme/draft";
import type { Rule, Rules } from "../scheme/rules";

/** For each kind of rule, the keys that it needs and those that it may have. */
export type Keys = Record<string, [needed: string[], optional: string[]]>;

export interface Draft {
  detector: string | null;
  rules: Rules;
}

export interface Config extends Draft {
  urls: Record<"rules" | "preview", string>;
  version: number;
  keys: Keys;
}

export interface Landmark {
  name: string;
  at: Place | null;
}

export interface RuledPoint extends Landmark {
  label: string;
  meridian: string;
  hint: string;
  helper: boolean;
  own: boolean;
  rule: Rule | null;
  words: string;
  /** By the posture in this picture. */
  hidden: boolean;
  /** The rules that lead to this point, itself last. */
  steps: string[];
  inputs: string[];
  lines: [Place, Place][];
}

export interface Preview {
  landmarks: Landmark[];
  points: RuledPoint[];
  postures: Record<string, string>;
  posture: string;
  box: Box | null;
  image: (PhotoSource & { id: number; name: string; previous: number | null; next: number | null }) | null;
  drawing: (Size & { url: string }) | null;
  notice: string;
}
