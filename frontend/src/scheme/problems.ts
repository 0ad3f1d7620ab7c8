import { find } from "../lib/dom";
import { HttpError } from "../lib/http";

export function causeOf(failure: unknown): string {
  if (failure instanceof HttpError && failure.status === 401) {
    return gettext("You are logged out. Log in again in another tab, then try again here.");
  }
  if (failure instanceof TypeError) {
    return gettext("The server cannot be reached. Your edits are still here: try again.");
  }
  return (failure as Error).message;
}

/** Do something that may be refused. The cause stays in view until the next attempt. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  const problem = find("#problem");
  problem.hidden = true;
  try {
    await action();
  } catch (failure) {
    find("span", problem).textContent = causeOf(failure);
    find("#conflict").hidden = !(failure instanceof HttpError && failure.status === 409);
    problem.hidden = find("#save-bar").hidden = false;
  }
}
