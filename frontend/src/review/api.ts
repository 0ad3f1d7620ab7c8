import type { Box } from "../canvas/geometry";
import type { PhotoSource } from "../canvas/photo";
import type { Scale } from "../canvas/scale";
import { call, type Mark } from "../editor/api";
import { joined } from "../editor/wire";

export interface Config {
  project: string;
  target: number;
  list_url: string;
}

export interface JudgedMark extends Mark {
  part: "not_placed" | "used" | "blunder" | "outvoted" | "dropped";
  /** For a region: with the consensus. */
  dice?: number | null;
}

export interface Rater {
  id: number;
  name: string | null;
  can_return: boolean;
  /** With several rounds, their mean. */
  points: JudgedMark[];
  /** Empty unless there are several. */
  rounds: Mark[][];
  region_rounds?: Pick<Mark, "name" | "rings">[][];
}

export type Verdict = "accept" | "pick" | "drop" | "place";

export interface Dispute {
  severity: number;
  majority: boolean;
  decided: Verdict | null;
  outdated: boolean;
}

export interface Case extends PhotoSource {
  target: number;
  image: string;
  side: "" | "left" | "right";
  basis: string;
  scheme: number;
  box: Box | null;
  mm_per_px: Scale | null;
  raters: Rater[];
  points: Mark[];
  disputes: Record<string, Dispute>;
  sent_back: boolean;
  to_review: boolean;
  next: number[];
  others: number;
}

export interface Decision {
  action: Verdict | "undo";
  points: string[];
  raters?: number[];
  mark?: Omit<Mark, "name">;
}

export interface Return {
  points: string[];
  /** With none, one more expert is asked. */
  raters: number[];
  note: string;
}

const LONGEST_LIST = 10_000;

function joinedCase(data: Case): Case {
  return { ...joined(data), raters: data.raters.map(joined) };
}

export class Api {
  showsNames = false;

  constructor(private readonly project: string) {}

  case(target: number): Promise<Case> {
    return call<Case>("GET", this.path(`${target}/`)).then(joinedCase);
  }

  decide({ target, basis }: Case, { mark, ...decision }: Decision): Promise<Case> {
    const body = { ...decision, basis, ...(mark?.rings ? { rings: mark.rings } : { mark }) };
    return call<Case>("POST", this.path(`${target}/decisions/`), body).then(joinedCase);
  }

  sendBack({ target, basis }: Case, request: Return): Promise<Case> {
    return call<Case>("POST", this.path(`${target}/send-back/`), { ...request, basis }).then(joinedCase);
  }

  /** The open targets, worst first. */
  async worst(count: number): Promise<number[]> {
    const path = `projects/${this.project}/review/?limit=${Math.min(count, LONGEST_LIST)}`;
    return (await call<{ target: number }[]>("GET", path)).map((row) => row.target);
  }

  private path(tail: string): string {
    return `projects/${this.project}/review/${tail}?names=${this.showsNames}`;
  }
}
