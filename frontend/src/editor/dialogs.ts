import { stamp } from "../canvas/controls";
import { isInside, subtract, toRect } from "../canvas/geometry";
import { find } from "../lib/dom";
import { placeOf, type Task } from "./api";
import { isUnsubmitted } from "./drafts";
import { GLANCE_MS } from "./keys";
import { ask, toast } from "./messages";
import type { Sheet } from "./sheet";
import { swappedPairs } from "./sides";
import { listNames } from "./words";

const LONGEST_COMMENT = 2000;

/** Raise any doubt about a sheet with the rater. Resolves to whether it should be submitted. */
export async function confirmSubmit(sheet: Sheet): Promise<boolean> {
  if (!sheet.extent.length) {
    if (sheet.scheme.regions.length) toast(gettext("Mark at least one point or region, or skip this image."));
    else toast(gettext("Place at least one point, or skip this image."));
    return false;
  }
  return (await confirmBox(sheet)) && (await confirmUndecided(sheet)) && confirmSides(sheet);
}

async function confirmBox({ task, extent }: Sheet): Promise<boolean> {
  const box = task.box && toRect(task.box);
  if (!box || extent.some((at) => isInside(subtract(at, box), box))) return true;
  return (await ask(find("#box-dialog"))) === "submit";
}

async function confirmUndecided({ undecided }: Sheet): Promise<boolean> {
  if (!undecided.length) return true;
  const dialog = find<HTMLDialogElement>("#undecided-dialog");
  const count = undecided.length;
  const regions = undecided.filter(({ region }) => region !== undefined).length;
  const titles = {
    points: ngettext("%(count)s point is not placed", "%(count)s points are not placed", count),
    regions: ngettext("%(count)s region is not drawn", "%(count)s regions are not drawn", count),
    both: gettext("%(count)s points and regions are not done"),
  };
  const title = titles[regions === count ? "regions" : regions ? "both" : "points"];
  find("h2", dialog).textContent = interpolate(title, { count }, true);
  find(".names", dialog).textContent = listNames(undecided);
  // Here the submit has the focus, so the second half of a doubled Enter must not reach it.
  const askedAt = performance.now();
  dialog.onkeydown = (event) => {
    if (event.key === "Enter" && event.timeStamp - askedAt < GLANCE_MS) event.preventDefault();
  };
  return (await ask(dialog)) === "submit";
}

async function confirmSides(sheet: Sheet): Promise<boolean> {
  const pairs = swappedPairs(sheet);
  if (!pairs.length) return true;
  const dialog = find<HTMLDialogElement>("#sides-dialog");
  const names = pairs.flat();
  find(".names", dialog).textContent = listNames(
    sheet.scheme.points.filter(({ name }) => names.includes(name)),
  );
  const answer = await ask(dialog);
  if (answer === "swap") sheet.swap(pairs);
  return answer === "submit";
}

/** Resolves to "" if the rater thinks better of it. */
export async function askSkipReason(): Promise<string> {
  const dialog = find<HTMLDialogElement>("#skip-dialog");
  const own = find<HTMLInputElement>("input", dialog);
  own.value = "";
  const answer = await ask(dialog);
  return answer === "own" ? own.value.trim() : answer;
}

/** Like a reason to skip, the answer takes the place of the task's comment, so it carries that along. */
export async function askToStandBy({ comment, draft }: Task): Promise<string> {
  const answer = await ask(find("#stand-dialog"));
  const own = draft?.comment ?? comment;
  return answer && (own.includes(answer) ? own : `${answer} ${own}`.trim().slice(0, LONGEST_COMMENT));
}

/** The comment is saved as it is typed, however the dialog is left. */
export function editComment(sheet: Sheet): void {
  const dialog = find<HTMLDialogElement>("#comment-dialog");
  const field = find<HTMLTextAreaElement>("textarea", dialog);
  field.value = sheet.comment;
  field.oninput = () => sheet.setComment(field.value);
  ask(dialog);
}

export async function chooseRecent(loading: Promise<Task[]>): Promise<Task | undefined> {
  const dialog = find<HTMLDialogElement>("#recent-dialog");
  const [list, none] = [find("ul", dialog), find(".when-none", dialog)];
  list.replaceChildren();
  none.hidden = true;
  const answer = ask(dialog);
  const tasks = await loading;
  list.replaceChildren(...tasks.map(recentRow));
  none.hidden = tasks.length > 0;
  const chosen = await answer;
  return tasks.find(({ id }) => id === chosen);
}

function recentRow(task: Task, index: number): HTMLElement {
  const row = stamp("#recent-row");
  const count = task.points?.filter(placeOf).length ?? 0;
  const drawn = task.points?.filter(({ rings }) => rings?.length).length ?? 0;
  const parts = [
    !index && gettext("Latest"),
    (count || !drawn) && interpolate(ngettext("%(count)s point", "%(count)s points", count), { count }, true),
    drawn && interpolate(ngettext("%(count)s region", "%(count)s regions", drawn), { count: drawn }, true),
  ];
  find<HTMLButtonElement>("button", row).value = task.id;
  find<HTMLImageElement>("img", row).src = task.preview_url;
  find("span", row).textContent = parts.filter(Boolean).join(" · ");
  find(".chip", row).hidden = !isUnsubmitted(task);
  return row;
}
