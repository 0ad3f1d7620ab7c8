import { setText, stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import { allNamesOf, type Change, chains, joins, namesOf, type Pair } from "./draft";
import { setValue } from "./fields";
import { attempt } from "./problems";
import type { Store } from "./store";

/** What spans points: lines, pairs, the normalising pair and the scheme's name. */
export function setUpLinks(store: Store): void {
  setUpLines(store);
  setUpPairs(store);
  setUpNormalising(store);
  const name = find<HTMLInputElement>("#scheme-name");
  name.oninput = () => store.edit((draft) => ({ ...draft, name: name.value }), { field: "scheme name" });
  store.onRender(() => setValue(name, store.draft.name));
}

/** The two menus of a card, which choose two different points. */
class TwoPoints {
  private readonly menus: HTMLSelectElement[];
  private listed = "";

  constructor(store: Store, card: HTMLElement, onChange: () => void, names = namesOf) {
    this.menus = [...card.querySelectorAll("select")];
    card.onchange = ({ target }) => {
      const [first, second] = this.pair;
      if (first === second) for (const menu of this.menus) if (menu !== target) menu.value = "";
      onChange();
    };
    store.onRender(() => this.list(names(store.draft)));
  }

  get pair(): Pair {
    return this.menus.map(({ value }) => value) as Pair;
  }

  set pair(names: Pair) {
    for (const [index, menu] of this.menus.entries()) {
      menu.value = names[index] ?? "";
      menu.selectedIndex = Math.max(menu.selectedIndex, 0);
    }
  }

  private list(names: string[]): void {
    if (names.join("\n") === this.listed) return;
    this.listed = names.join("\n");
    const { pair } = this;
    for (const menu of this.menus) {
      const options = names.map((name) => new Option(name, name));
      menu.replaceChildren(new Option(`${menu.ariaLabel}…`, ""), ...options);
    }
    this.pair = pair;
  }
}

function setUpLines(store: Store): void {
  const card = find("#lines");
  const button = find<HTMLButtonElement>(".two-points button", card);
  const chosen = new TwoPoints(store, card, () => store.render());
  const joined = () => store.draft.lines.filter((line) => joins(line, chosen.pair));

  button.onclick = () => {
    const [{ pair }, existing] = [chosen, joined()];
    // The next segment most likely starts where this one ends.
    chosen.pair = [pair[1], ""];
    find("select + select", card).focus();
    if (existing.length) store.edit(without("lines", existing));
    else store.edit((draft) => ({ ...draft, lines: [...draft.lines, pair] }));
  };
  store.onRender(() => {
    button.disabled = !chosen.pair.every(Boolean);
    setText(button, joined().length ? gettext("Separate") : gettext("Connect"));
  });
  listLinks(store, "lines", chains, " – ");
}

function setUpPairs(store: Store): void {
  const card = find("#pairs");
  const button = find<HTMLButtonElement>(".two-points button", card);
  const chosen = new TwoPoints(store, card, () => store.render(), allNamesOf);

  button.onclick = () =>
    attempt(async () => {
      const { pair } = chosen;
      await store.editChecked((draft) => ({
        ...draft,
        pairs: [...draft.pairs.filter((other) => !joins(other, pair)), pair],
      }));
      chosen.pair = ["", ""];
      store.render();
    });
  store.onRender(() => {
    button.disabled = !chosen.pair.every(Boolean);
    const names = new Set(allNamesOf(store.draft));
    const count = [...names].filter(
      (name) => name.endsWith("_L") && names.has(`${name.slice(0, -1)}R`),
    ).length;
    const text = ngettext("%(count)s pair by name", "%(count)s pairs by name", count);
    setText(find("#automatic-pairs"), count ? interpolate(text, { count }, true) : "");
  });
  listLinks(store, "pairs", (pairs) => pairs.map((pair) => [pair]), " ↔ ");
}

function setUpNormalising(store: Store): void {
  const chosen: TwoPoints = new TwoPoints(store, find("#normalise"), () =>
    store.edit((draft) => ({ ...draft, normalise: chosen.pair })),
  );
  store.onRender(() => {
    chosen.pair = store.draft.normalise ?? ["", ""];
  });
}

type Kind = "lines" | "pairs";

function without(kind: Kind, gone: Pair[]): Change {
  return (draft) => ({ ...draft, [kind]: draft[kind].filter((pair) => !gone.includes(pair)) });
}

function listLinks(store: Store, kind: Kind, group: (all: Pair[]) => Pair[][], between: string): void {
  let shown: Pair[] | undefined;
  store.onRender(() => {
    if (shown === store.draft[kind]) return;
    shown = store.draft[kind];
    const rows = group(shown).map((pairs) => {
      const row = stamp("#link-row");
      const name = [pairs[0]?.[0], ...pairs.map((pair) => pair[1])].join(between);
      find("span", row).textContent = name;
      find("button", row).ariaLabel = interpolate(gettext("Remove %(name)s"), { name }, true);
      find("button", row).onclick = () => store.edit(without(kind, pairs));
      return row;
    });
    find(`#${kind} .links`).replaceChildren(...rows);
  });
}
