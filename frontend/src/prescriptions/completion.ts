import { element } from "../lib/dom";
import { request } from "../lib/http";

type Field = HTMLTextAreaElement;
type Offer = { text: string; note: string };
type Acupoint = { code: string; pinyin: string; simplified: string; meridian: string };
type Symptom = { name: string; synonyms: string[] };

const MOST_SHOWN = 12;
const ASHI = "Ashi 阿是穴";
const BEFORE = /[^,;，；、\n]*$/;
const AFTER = /^[^,;，；、\n]*[,;，；、\n]?\s*/;

async function acupoints(url: string, text: string): Promise<Offer[]> {
  const { results } = await request<{ results: Acupoint[] }>("GET", url);
  const offers = results.map((one) => ({
    text: `${one.code} ${one.pinyin} ${one.simplified}`,
    note: one.meridian,
  }));
  const isAshi = ASHI.toLowerCase()
    .split(" ")
    .some((name) => name.startsWith(text.toLowerCase()));
  return isAshi ? [{ text: ASHI, note: gettext("A tender spot") }, ...offers] : offers;
}

async function symptoms(url: string): Promise<Offer[]> {
  const { results } = await request<{ results: Symptom[] }>("GET", url);
  results.sort((one, other) => one.name.length - other.name.length);
  return results.map(({ name, synonyms }) => ({ text: name, note: synonyms.join(", ") }));
}

/** Offers names for the item of a list that is being typed. Nothing is taken unless the user picks it. */
class Completion {
  private readonly list = document.createElement("div");

  constructor(
    private readonly field: Field,
    private readonly url: string,
  ) {}

  start(): void {
    const { field, list } = this;
    list.className = "offers";
    field.parentElement?.append(list);
    field.addEventListener("input", () => this.search());
    for (const part of [field, list] as HTMLElement[]) {
      part.addEventListener("keydown", (event) => this.onKey(event));
    }
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, ({ target }) => {
        if (target !== field && !list.contains(target as Node)) list.replaceChildren();
      });
    }
  }

  private get caret(): number {
    return this.field.selectionStart;
  }

  private get typed(): string {
    return (this.field.value.slice(0, this.caret).match(BEFORE)?.[0] ?? "").trim();
  }

  private async search(): Promise<void> {
    const text = this.typed;
    const url = `${this.url}?${new URLSearchParams({ q: text })}`;
    const ask = this.field.dataset.complete === "acupoints" ? acupoints : symptoms;
    // The list can be typed without help, and the server reads it in any case.
    const offers = text ? await ask(url, text).catch(() => []) : [];
    if (text !== this.typed || document.activeElement !== this.field) return;
    this.list.replaceChildren(...offers.slice(0, MOST_SHOWN).map((offer) => this.button(offer)));
  }

  private button({ text, note }: Offer): HTMLElement {
    const button = element("button", { type: "button", tabIndex: -1, title: note }, text);
    button.onclick = () => this.take(text);
    return button;
  }

  private take(text: string): void {
    const { field, caret } = this;
    const before = field.value.slice(0, caret).replace(BEFORE, "");
    const head = `${before}${before && " "}${text}, `;
    field.value = head + field.value.slice(caret).replace(AFTER, "");
    this.list.replaceChildren();
    field.focus();
    field.setSelectionRange(head.length, head.length);
  }

  private onKey(event: KeyboardEvent): void {
    // Enter and the arrows belong to a Chinese input method while it offers characters.
    if (event.isComposing) return;
    const stops = [this.field, ...this.list.querySelectorAll("button")];
    const sideways = event.target === this.field ? 0 : 1;
    const step = { ArrowDown: 1, ArrowUp: -1, ArrowRight: sideways, ArrowLeft: -sideways }[event.key];
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      this.field.form?.requestSubmit();
    } else if (event.key === "Escape") {
      this.field.focus();
      this.list.replaceChildren();
    } else if (step && stops.length > 1) {
      event.preventDefault();
      stops[stops.indexOf(event.target as Field) + step]?.focus();
    }
  }
}

export function setUpCompletion(field: Field, url: string): void {
  new Completion(field, url).start();
}
