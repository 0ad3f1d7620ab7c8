import { setText, stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import { ask, toast } from "./messages";
import { countImages, type Letter, type Obstacle, type Outbox } from "./outbox";

type State = "saved" | "saving" | "refused" | Obstacle;

/** Shows whether the work has reached the server, and lists what has not. */
export class SaveStatus {
  private readonly pill = find("#save-status");
  private readonly dialog = find<HTMLDialogElement>("#outbox-dialog");
  private refusedBefore = 0;

  constructor(
    private readonly outbox: Outbox,
    private readonly onReopen: (letter: Letter) => void,
  ) {
    find("[name=retry]", this.dialog).addEventListener("click", () => outbox.retry());
  }

  /** `isUnsubmitted`: the open correction is at best a draft, which does not count. */
  render(isUnsubmitted: boolean): void {
    const { letters, obstacle } = this.outbox;
    const refused = countImages(letters.filter((letter) => letter.refusal));
    const waiting = countImages(letters.filter((letter) => !letter.refusal));
    const state = refused ? "refused" : waiting ? (obstacle ?? "saving") : "saved";
    this.pill.dataset.state = state;
    const isDraft = isUnsubmitted && (state === "saved" || state === "saving");
    this.pill.classList.toggle("unsubmitted", isDraft);
    setText(
      find("span", this.pill),
      isDraft ? gettext("Not submitted yet") : describe(state, refused || waiting),
    );
    find("#all-sent").hidden = letters.length > 0;
    find("#some-unsent").hidden = !letters.length;
    find("#log-in").hidden = !waiting || obstacle !== "login";
    if (refused > this.refusedBefore)
      toast(gettext("The server refused some work. It is kept on this device."));
    this.refusedBefore = refused;
    if (this.dialog.open) this.renderList();
  }

  show(): void {
    this.renderList();
    ask(this.dialog);
  }

  private renderList(): void {
    const { letters, isDurable } = this.outbox;
    find("ul", this.dialog).replaceChildren(...letters.map((letter) => this.row(letter)));
    find(".when-saved", this.dialog).hidden = letters.length > 0;
    find(".when-kept", this.dialog).hidden = !letters.length || !isDurable;
    find(".when-unkept", this.dialog).hidden = isDurable;
    find("[name=retry]", this.dialog).hidden = !letters.length;
  }

  private row(letter: Letter): HTMLElement {
    const row = stamp("#letter-row");
    const kinds = {
      draft: gettext("Draft"),
      submit: gettext("Submitted points"),
      skip: gettext("Skipped image"),
    };
    const time = new Date(letter.written).toLocaleString(document.documentElement.lang);
    find("strong", row).textContent = kinds[letter.kind];
    find("time", row).textContent = time;
    find("p", row).textContent = letter.refusal ?? (this.outbox.trouble || gettext("Waiting to be sent."));
    find(".answers", row).hidden = !letter.refusal;
    find("[name=reopen]", row).addEventListener("click", () => {
      this.dialog.close();
      this.onReopen(letter);
    });
    find("[name=discard]", row).addEventListener("click", async () => {
      if (await ask(find("#discard-dialog"))) this.outbox.discard(letter);
    });
    return row;
  }
}

function describe(state: State, count: number): string {
  const text = {
    saved: gettext("Saved"),
    saving: gettext("Saving…"),
    offline: gettext("No connection: %(count)s waiting"),
    server: gettext("Server trouble: %(count)s waiting"),
    login: gettext("Logged out: %(count)s waiting"),
    refused: gettext("Not saved: %(count)s refused"),
  }[state];
  return interpolate(text, { count }, true);
}
