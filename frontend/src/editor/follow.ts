import { call, type Mark } from "./api";
import type { Sheet } from "./sheet";

/** Asks the server for the points that follow from a sheet's landmarks, each time that one of those changes. */
export class Follower {
  /** The landmarks that the sheet's other points follow from at present. */
  private basis: string;
  private isAsking = false;
  private isStopped = false;
  private hasFailed = false;

  constructor(
    private readonly sheet: Sheet,
    private readonly onFailure: () => void,
  ) {
    this.basis = sheet.undecided.length && sheet.places.some(Boolean) ? "" : this.landmarks;
  }

  /** Once the work is sent, a late answer must not change it. */
  stop(): void {
    this.isStopped = true;
  }

  /** One request at a time. After a failure, the next change tries again. */
  async update(): Promise<void> {
    const { sheet, landmarks } = this;
    if (this.isAsking || this.isStopped || landmarks === this.basis) return;
    this.isAsking = true;
    const path = `tasks/${sheet.task.id}/follow/`;
    const points = sheet.ownMarks.filter(({ rings }) => !rings);
    const answer = await call<{ points: Mark[] }>("POST", path, { points }).catch(() => null);
    this.isAsking = false;
    if (this.isStopped) return;
    if (!answer && !this.hasFailed) this.onFailure();
    this.hasFailed = !answer;
    if (!answer) return;
    // If the landmarks have moved on, the server's record and the sheet differ until the next answer.
    this.basis = landmarks === this.landmarks ? landmarks : "";
    if (this.basis) sheet.follow(answer.points);
    else await this.update();
  }

  private get landmarks(): string {
    const { places } = this.sheet;
    return JSON.stringify(this.sheet.anchors.map((index) => places[index]));
  }
}
