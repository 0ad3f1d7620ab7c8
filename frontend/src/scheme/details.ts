import { setText } from "../canvas/controls";
import { find } from "../lib/dom";
import { type Hint, type Point, renamePoint } from "./draft";
import { setValue } from "./fields";
import { attempt } from "./problems";
import type { Store } from "./store";

const LANGUAGES = ["en", "zh"] as const;

/** The selected point's own fields. */
export function setUpDetails(store: Store): void {
  const name = find<HTMLInputElement>("#point-name");
  const landmark = find<HTMLInputElement>("#landmark");
  const tolerance = find<HTMLInputElement>("#tolerance");
  let shown: Point | undefined;

  name.oninput = () => store.render();
  name.onchange = () => attempt(() => finishRenaming(store));
  landmark.onchange = () => store.editPoint({ landmark: landmark.checked });
  tolerance.oninput = () => store.editPoint({ tolerance_mm: readTolerance(store, tolerance.value) }, true);
  for (const language of LANGUAGES) {
    hintField(language).oninput = () => store.editPoint({ hint: typedHint() }, true);
  }
  find("#hint-builtin button").onclick = () => {
    store.editPoint({ hint: store.point?.wording?.hint ?? {} });
    hintField(document.documentElement.lang.startsWith("zh") ? "zh" : "en").focus();
  };

  store.onRender(() => {
    const { point } = store;
    if (!point || point === shown) return;
    const isOther = point.name !== shown?.name;
    shown = point;
    setText(find("#details h2 span"), point.name);
    setText(find("#details h2 small"), point.wording?.label ?? "");
    if (isOther) name.value = point.name;
    landmark.checked = point.landmark;
    // "2." is on its way to "2.5", and must not be tidied to "2".
    if (readTolerance(store, tolerance.value) !== point.tolerance_mm) {
      tolerance.value = String(point.tolerance_mm ?? "");
    }
    const isWrong = typeof point.tolerance_mm === "string";
    tolerance.ariaInvalid = isWrong ? "true" : null;
    find("#tolerance-error").hidden = !isWrong;
    showHints(point);
  });
}

const typedName = () => find<HTMLInputElement>("#point-name").value.trim();

/** A typed name becomes an edit only when its field is left, and only if the server accepts it. */
export function isRenaming({ point }: Store): boolean {
  return point !== undefined && typedName() !== point.name.trim();
}

export async function finishRenaming(store: Store): Promise<void> {
  const [old, name] = [store.point?.name ?? "", typedName()];
  const detected = store.config.detectorLandmarks[store.draft.detector ?? ""] ?? [];
  if (isRenaming(store)) await store.editChecked((draft) => renamePoint(draft, old, name, detected));
}

function readTolerance(store: Store, typed: string): Point["tolerance_mm"] {
  const text = typed.normalize("NFKC").trim();
  const [low, high] = store.config.toleranceRange;
  const value = Number(text);
  return value >= low && value <= high ? value : text || null;
}

const hintField = (language: string) => find<HTMLTextAreaElement>(`#hint-${language}`);

function typedHint(): Hint {
  const typed = LANGUAGES.map((language) => [language, hintField(language).value]);
  return Object.fromEntries(typed.filter(([, text]) => text));
}

/** A hint of the user's own, in either language, replaces the built-in one in both. */
function showHints({ hint, wording }: Point): void {
  const own = LANGUAGES.filter((language) => hint[language]?.trim()).length;
  const builtin = own ? {} : (wording?.hint ?? {});
  for (const language of LANGUAGES) {
    setValue(hintField(language), hint[language] ?? "");
    hintField(language).placeholder = builtin[language] ?? "";
  }
  find("#hint-builtin").hidden = !builtin.en;
  find("#hint-single").hidden = own !== 1;
}
