import { find } from "../lib/dom";
import { request } from "../lib/http";
import { causeOf } from "./problems";
import type { Store } from "./store";

interface Name {
  text: string;
  candidates: string[];
  names: string[];
}

/** A pasted list. Names that mean one point are added; the others stay in the box, each with its reason. */
export function setUpPaste(store: Store): void {
  const dialog = find<HTMLDialogElement>("#paste-dialog");
  const [box, notice, own] = [
    find<HTMLTextAreaElement>("#pasted"),
    find(".notice", dialog),
    find("#paste-own"),
  ];

  function tell(text: string, left: Name[] = []): void {
    find("p", notice).textContent = text;
    find("ul", notice).replaceChildren(...left.map(reason));
    notice.hidden = !text;
    own.hidden = left.every(({ candidates }) => candidates.length);
  }

  async function add(keepUnknown: boolean): Promise<void> {
    if (!box.value.trim()) return box.focus();
    const body = { text: box.value, both_sides: find<HTMLInputElement>("#both-sides").checked };
    const all = await request<Name[]>("POST", store.config.urls.names, body);
    const namesFor = (one: Name) => (keepUnknown && !one.candidates.length ? [one.text] : one.names);
    const count = await store.add(all.flatMap(namesFor));
    const left = all.filter((one) => !namesFor(one).length);
    box.value = left.map(({ text }) => text).join("\n");
    if (left.length) {
      tell(
        interpolate(gettext("Added: %(count)s. These are left for you to correct:"), { count }, true),
        left,
      );
    } else {
      if (!count) store.say(gettext("The scheme has those points already."));
      dialog.close();
    }
  }

  function open(): void {
    tell("");
    dialog.showModal();
  }

  const report = (failure: unknown) => tell(causeOf(failure));
  find("#open-paste").onclick = open;
  find("#paste-add").onclick = () => add(false).catch(report);
  own.onclick = () => add(true).catch(report);
  // The search box would run the lines of a list together.
  find("#finder input").onpaste = (event) => {
    const text = event.clipboardData?.getData("text").trim() ?? "";
    if (!text.includes("\n")) return;
    event.preventDefault();
    box.value = text;
    open();
  };
}

function reason({ text, candidates }: Name): HTMLElement {
  const row = document.createElement("li");
  const message = candidates.length
    ? gettext("“%(name)s” could be %(points)s. Write its code.")
    : gettext("“%(name)s” is not in the catalogue.");
  row.textContent = interpolate(message, { name: text, points: candidates.join(" / ") }, true);
  return row;
}
