/** Points that were decided together. With none, the target was sent back. */
export interface Step {
  target: number;
  points: string[];
}

const MOST_STEPS = 200;

/**
 * Where the reviewer has been and what they decided there.
 *
 * It is kept for the tab, since a manager passes through a page of confirmation before each image.
 * Opening any other image from the list starts afresh.
 */
export class Trail {
  readonly passed: Set<number>;
  private steps: Step[];
  private readonly key: string;

  constructor(
    project: string,
    public target: number,
  ) {
    this.key = `acumark:review:${project}`;
    const stored = this.read();
    this.passed = new Set(stored?.passed);
    this.steps = stored?.steps ?? [];
  }

  get last(): Step | undefined {
    return this.steps.at(-1);
  }

  arrive(target: number): void {
    this.target = target;
    this.write();
  }

  add(step: Step): void {
    this.steps = [...this.steps, step].slice(-MOST_STEPS);
    this.write();
  }

  /** Nothing is left to take back on these points. */
  forget({ target, points }: Step): void {
    this.steps = this.steps.flatMap((step) => {
      if (step.target !== target) return step;
      const left = step.points.filter((name) => !points.includes(name));
      return left.length ? { target, points: left } : [];
    });
    this.write();
  }

  private read(): { passed: number[]; steps: Step[] } | null {
    try {
      const stored = JSON.parse(sessionStorage.getItem(this.key) ?? "null");
      return stored?.target === this.target ? stored : null;
    } catch {
      return null;
    }
  }

  private write(): void {
    const { target, passed, steps } = this;
    try {
      sessionStorage.setItem(this.key, JSON.stringify({ target, passed: [...passed], steps }));
    } catch {
      // Without storage the trail lasts until the page is left.
    }
  }
}
