/** A longer pause is a break, and does not count as work. */
const PAUSE_SECONDS = 30;

/** The time spent on one task. */
export class Clock {
  private activeAt = performance.now();

  constructor(public seconds: number) {}

  /** Start afresh, so that time spent on other images is not counted here. */
  resume(): void {
    this.activeAt = performance.now();
  }

  tick(): void {
    this.seconds += Math.min((performance.now() - this.activeAt) / 1000, PAUSE_SECONDS);
    this.resume();
  }
}
