import { stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import { request } from "../lib/http";
import { has } from "./draft";
import { attempt, causeOf } from "./problems";
import type { Store } from "./store";

interface Acupoint {
  code: string;
  pinyin: string;
  simplified: string;
  meridian: string;
  names: Partial<Record<string, string[]>>;
}

interface Found {
  candidates: string[];
  names: string[];
  results: Acupoint[];
}

/** Enough for the longest meridian. */
const MOST_SHOWN = 70;

/** The type-ahead box. Enter adds a point only if the text names exactly one. */
class Finder {
  private readonly root = find("#finder");
  private readonly input = find<HTMLInputElement>("input", this.root);
  private readonly popup = find(".found", this.root);
  private readonly note = find("p", this.popup);
  private readonly own = find<HTMLButtonElement>("#add-own");
  private shown = "";

  constructor(private readonly store: Store) {}

  start(): void {
    this.input.oninput = this.input.onclick = () => this.search();
    this.root.onkeydown = (event) => this.onKey(event);
    this.own.onclick = () => this.add([this.text]);
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, ({ target }) => {
        if (!this.root.contains(target as Node)) this.popup.hidden = true;
      });
    }
  }

  private get text(): string {
    return this.input.value.trim();
  }

  /** Resolves to nothing if the search failed or more was typed meanwhile. */
  private async search(): Promise<Found | undefined> {
    const text = this.text;
    if (!text) {
      this.popup.hidden = true;
      return;
    }
    const url = `${this.store.config.urls.catalogue}?${new URLSearchParams({ q: text })}`;
    const answer = await request<Found>("GET", url).catch(causeOf);
    if (text !== this.text) return;
    const found = typeof answer === "string" ? undefined : answer;
    // A second answer for one text must not replace the rows, and with them the button that has the focus.
    if (text === this.shown && !this.popup.hidden) return found;
    this.shown = found ? text : "";
    this.note.textContent = found ? noteOn(found) : String(answer);
    const rows = found?.results.slice(0, MOST_SHOWN).map((point) => this.row(point));
    find("ul", this.popup).replaceChildren(...(rows ?? []));
    find("span", this.own).textContent = interpolate(
      gettext("Add “%(name)s” as your own point"),
      { name: text },
      true,
    );
    // A code always means the catalogue's point, while a name in words may be another system's.
    this.own.hidden = !found || (found.candidates.length > 0 && /[a-z][\s._-]*\d/i.test(text));
    this.popup.hidden = false;
    return found;
  }

  private row({ code, pinyin, simplified, meridian, names }: Acupoint): HTMLElement {
    const row = stamp("#found-row");
    const count = names.unsided?.length ?? 1;
    const sites = interpolate(ngettext("%(count)s site", "%(count)s sites", count), { count }, true);
    find("strong", row).textContent = code;
    find(".label", row).textContent = `${pinyin} ${simplified}`;
    find("small", row).textContent = count > 1 ? `${meridian} · ${sites}` : meridian;
    const choices = names.both ? names : { only: names.unsided };
    for (const button of row.querySelectorAll("button")) {
      const wanted = (choices as Acupoint["names"])[button.value];
      if (!wanted) button.remove();
      button.disabled = Boolean(wanted?.every((name) => has(this.store.draft, name)));
      button.ariaLabel = `${code}: ${button.textContent}`;
      button.onclick = () => this.add(wanted ?? []);
    }
    return row;
  }

  private add(names: string[]): void {
    const text = this.text;
    [this.input.value, this.popup.hidden] = ["", true];
    this.input.focus();
    attempt(async () => {
      try {
        if (!(await this.store.add(names))) this.store.say(gettext("The scheme has that point already."));
      } catch (failure) {
        this.input.value ||= text;
        throw failure;
      }
    });
  }

  private async onKey(event: KeyboardEvent): Promise<void> {
    // Enter and the arrows belong to a Chinese input method while it offers characters.
    if (event.isComposing) return;
    if (event.key === "Escape") {
      this.input.focus();
      this.popup.hidden = true;
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      this.step(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Enter" && event.target === this.input) {
      const found = await this.search();
      if (found?.names.length) this.add(found.names);
      else if (found && !found.results.length) this.own.focus();
    }
  }

  private step(by: number): void {
    const rows = [...this.popup.querySelectorAll("li")];
    const firsts = rows.flatMap((row) => row.querySelector<HTMLElement>("button:enabled") ?? []);
    const stops = [this.input, ...firsts, this.own];
    const at = stops.findIndex((stop) => (stop.closest("li") ?? stop).contains(document.activeElement));
    stops[at + by]?.focus();
  }
}

function noteOn({ candidates, results }: Found): string {
  if (!results.length) return gettext("The catalogue has no such point.");
  if (candidates.length < 2) return "";
  const message = gettext("Several points have this name: %(codes)s. Choose one.");
  return interpolate(message, { codes: candidates.join(", ") }, true);
}

export function setUpFinder(store: Store): void {
  new Finder(store).start();
}
