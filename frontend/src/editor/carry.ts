import { HttpError } from "../lib/http";
import { type CarriedMark, call } from "./api";
import { toast } from "./messages";
import type { Session } from "./session";

let isAsking = false;

/** Ask for the rater's own points from the subject's last image, and place them as one step to undo. */
export async function carryOver(session: Session): Promise<void> {
  const { sheet } = session;
  if (!sheet || isAsking) return;
  isAsking = true;
  toast(gettext("Carrying your points over…"));
  try {
    const { points } = await call<{ points: CarriedMark[] }>("POST", `tasks/${sheet.task.id}/carry/`);
    if (sheet === session.sheet) toast(outcome(sheet.carry(points)));
  } catch (error) {
    const isRefusal = error instanceof HttpError && error.status < 500;
    toast(
      isRefusal
        ? error.message
        : gettext("The points could not be carried over just now. Nothing was placed."),
    );
  } finally {
    isAsking = false;
  }
}

function outcome(count: number): string {
  if (!count) return gettext("You have placed these points yourself, so they stay as they are.");
  return interpolate(gettext("Points carried over: %(count)s. Check each one."), { count }, true);
}
