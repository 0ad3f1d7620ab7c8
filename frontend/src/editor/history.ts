import type { State } from "./state";

/** The states that undo and redo return to. */
export class History {
  private past: State[] = [];
  private future: State[] = [];

  get length(): number {
    return this.past.length;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /** Before an edit. */
  remember(state: State): void {
    this.past.push(state);
    this.future = [];
  }

  back(now: State): State | undefined {
    return travel(now, this.past, this.future);
  }

  forward(now: State): State | undefined {
    return travel(now, this.future, this.past);
  }

  rewrite(patch: (state: State) => State): void {
    [this.past, this.future] = [this.past.map(patch), this.future.map(patch)];
  }
}

function travel(now: State, from: State[], to: State[]): State | undefined {
  if (from.length) to.push(now);
  return from.pop();
}
