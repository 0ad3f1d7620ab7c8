import { setText, stamp } from "../canvas/controls";
import { lookOfPoint, paintSwatch } from "../canvas/palette";
import { find } from "../lib/dom";
import type { Change, Draft, Pair, Region } from "./draft";
import { setValue } from "./fields";
import { attempt } from "./problems";
import type { Store } from "./store";

const LANGUAGES = ["en", "zh"] as const;

function update(draft: Draft, name: string, fields: Partial<Region>): Draft {
  return { ...draft, regions: draft.regions.map((one) => (one.name === name ? { ...one, ...fields } : one)) };
}

function renaming(old: string, name: string): Change {
  const rename = (pair: Pair) => pair.map((member) => (member === old ? name : member)) as Pair;
  return (draft) => ({ ...update(draft, old, { name }), pairs: draft.pairs.map(rename) });
}

function removing(name: string): Change {
  return (draft) => ({
    ...draft,
    regions: draft.regions.filter((region) => region.name !== name),
    pairs: draft.pairs.filter((pair) => !pair.includes(name)),
  });
}

function moving(region: Region, to: number): Change {
  return (draft) => {
    const regions = draft.regions.filter((other) => other !== region);
    regions.splice(to, 0, region);
    return { ...draft, regions };
  };
}

/** The scheme's regions: adding, naming, ordering and removing them, and their hints. */
export function setUpRegions(store: Store): void {
  const list = find("#regions ol");
  const form = find<HTMLFormElement>("#regions form");
  const field = find<HTMLInputElement>("input", form);

  async function add(text: string): Promise<void> {
    const names = [...new Set(text.split("\n").map((name) => name.trim()))].filter(Boolean);
    const count = names.length;
    if (!count) return;
    const news = interpolate(
      ngettext("%(count)s region added.", "%(count)s regions added.", count),
      { count },
      true,
    );
    const added = names.map((name) => ({ name, hint: {} }));
    await store.editChecked((draft) => ({ ...draft, regions: [...draft.regions, ...added] }), { news });
    if (field.value === text) field.value = "";
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => add(field.value));
  };
  // The field would run the lines of a list together.
  field.onpaste = (event) => {
    const text = event.clipboardData?.getData("text").trim() ?? "";
    if (!text.includes("\n")) return;
    event.preventDefault();
    attempt(() => add(text));
  };
  store.onRender(() => {
    const { regions } = store.draft;
    // Rows are filled in place, so that the field with the focus lives on.
    while (list.children.length > regions.length) list.lastElementChild?.remove();
    regions.forEach((region, index) => {
      fill(
        (list.children[index] as HTMLElement) ?? list.appendChild(newRow(store, index)),
        region,
        index,
        regions.length,
      );
    });
    setText(find("#region-count"), regions.length ? String(regions.length) : "");
  });
}

function newRow(store: Store, index: number): HTMLElement {
  const row = stamp("#region-row");
  const region = () => store.draft.regions[index] as Region;
  const name = find<HTMLInputElement>("[name=name]", row);
  paintSwatch(find(".swatch", row), lookOfPoint({ meridian: "", region: index }));
  name.onchange = () =>
    attempt(async () => {
      const old = region().name;
      // A name that is refused does not stay in the field, where it would look saved.
      await store.editChecked(renaming(old, name.value.trim())).catch((failure) => {
        name.value = old;
        throw failure;
      });
    });
  for (const language of LANGUAGES) {
    const hint = find<HTMLTextAreaElement>(`[name=${language}]`, row);
    hint.oninput = () => {
      const typed = Object.entries({ ...region().hint, [language]: hint.value }).filter(([, text]) => text);
      const change: Change = (draft) => update(draft, region().name, { hint: Object.fromEntries(typed) });
      store.edit(change, { field: `${language} hint of region ${index}` });
    };
  }
  for (const [way, step] of Object.entries({ up: -1, down: 1 })) {
    find(`[name=${way}]`, row).onclick = () => {
      const values = { name: region().name, number: index + step + 1 };
      const news = interpolate(gettext("%(name)s is now number %(number)s."), values, true);
      store.edit(moving(region(), index + step), { news });
      const moved = row.parentElement?.children[index + step];
      (moved?.querySelector<HTMLElement>(`[name=${way}]:enabled`) ?? moved?.querySelector("input"))?.focus();
    };
  }
  find("[name=remove]", row).onclick = () => {
    const { name } = region();
    store.edit(removing(name), { news: interpolate(gettext("%(name)s removed."), { name }, true) });
  };
  return row;
}

function fill(row: HTMLElement, { name, hint }: Region, index: number, count: number): void {
  // Another render must not wipe a name that is still being typed.
  if (row.dataset.name !== name) find<HTMLInputElement>("[name=name]", row).value = name;
  row.dataset.name = name;
  for (const language of LANGUAGES) setValue(find(`[name=${language}]`, row), hint[language] ?? "");
  find<HTMLButtonElement>("[name=up]", row).disabled = index === 0;
  find<HTMLButtonElement>("[name=down]", row).disabled = index === count - 1;
  find("[name=remove]", row).ariaLabel = interpolate(gettext("Remove %(name)s"), { name }, true);
}
