import { setText, stamp } from "../canvas/controls";
import { element, find } from "../lib/dom";
import type { Rule } from "../scheme/rules";
import type { Keys, Preview, RuledPoint } from "./api";

type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

const tidy = (value: number) => Number(value.toPrecision(12));
const scaleOf = (field: Field) => Number(field.dataset.scale ?? 1);

/** The form for one rule. It reads and shows rules; the server judges them. */
export class RuleForm {
  onChange = () => {};
  private readonly form = find<HTMLFormElement>("#rule");
  private readonly kind = find<HTMLSelectElement>("[name=kind]", this.form);
  /** The field that a click on the picture fills. */
  private target: Field | null = null;
  private side: unknown;

  constructor(private readonly keys: Keys) {
    this.form.onsubmit = (event) => event.preventDefault();
    this.form.oninput = ({ target }) => {
      if (target === this.kind) this.layOut();
      this.onChange();
    };
    this.form.addEventListener("focusin", ({ target }) => {
      if ((target as Element).matches(".place, textarea")) this.aim(target as Field);
    });
  }

  get isPicking(): boolean {
    return this.target !== null;
  }

  get hasKind(): boolean {
    return this.kind.value !== "";
  }

  fill(name: string, point: RuledPoint | undefined, preview: Preview): void {
    const rule = point?.rule;
    setText(find("h2 span", this.form), name);
    setText(find("h2 small", this.form), point?.label ?? "");
    setText(find("#hint"), point?.hint ?? "");
    this.offer(name, preview);
    this.side = rule?.side;
    this.kind.value = rule?.kind ?? "";
    for (const key of Object.values(this.keys).flat(2)) this.write(key, rule?.[key]);
    const boxes = Object.entries(preview.postures).map(([value, title]) => {
      const box = stamp("#posture-choice");
      const checked = (rule?.postures as string[] | undefined)?.includes(value) ?? true;
      Object.assign(find("input", box), { value, checked });
      find("span", box).textContent = title;
      return box;
    });
    find("#postures div").replaceChildren(...boxes);
    this.layOut();
  }

  /** Null while a field that the rule needs is empty. */
  read(): Rule | null {
    const [needed = [], optional = []] = this.keys[this.kind.value] ?? [];
    const rule: Rule = { kind: this.kind.value };
    for (const key of [...needed, ...optional]) {
      const fields = this.fields(key);
      const filled = fields.filter(({ value }) => value.trim()).length;
      if (filled === fields.length) rule[key] = readValue(key, fields);
      else if (filled || needed.includes(key)) return null;
    }
    const postures = [...this.form.querySelectorAll<HTMLInputElement>("#postures input")];
    const ticked = postures.filter(({ checked }) => checked).map(({ value }) => value);
    if (ticked.length < postures.length) rule.postures = ticked;
    return this.side ? { ...rule, side: this.side } : rule;
  }

  pick(name: string): void {
    const { target } = this;
    if (target instanceof HTMLTextAreaElement) {
      target.value = `${target.value.trim()}\n${name} ${target.value.trim() ? 0 : 1}`.trim();
    } else if (target) {
      target.value = name;
      this.aim(this.nextEmpty());
    }
    this.onChange();
  }

  private fields(key: string): Field[] {
    return [...this.form.querySelectorAll<Field>(`[data-key="${key}"] > :is(input, select, textarea)`)];
  }

  private write(key: string, value: unknown): void {
    this.fields(key).forEach((field, index) => {
      if (value === undefined) field.value = "";
      else if (Array.isArray(value)) field.value = value[index];
      else if (typeof value === "number") field.value = String(tidy(value * scaleOf(field)));
      else if (typeof value === "string") field.value = value;
      else field.value = Object.entries(value as object).reduce((all, [k, n]) => `${all}${k} ${n}\n`, "");
    });
  }

  private offer(own: string, { landmarks, points }: Preview): void {
    const given = landmarks.map(({ name }) => name);
    const derived = points.filter(({ name, rule }) => rule && name !== own && !given.includes(name));
    const groups = [
      optionGroup(gettext("Landmarks"), given),
      optionGroup(gettext("Points and helper points"), derived.map(({ name }) => name).sort()),
    ];
    for (const menu of this.form.querySelectorAll(".place")) {
      menu.replaceChildren(new Option(""), ...groups.map((group) => group.cloneNode(true)));
    }
  }

  private layOut(): void {
    const keys = this.keys[this.kind.value]?.flat() ?? [];
    for (const label of this.form.querySelectorAll<HTMLElement>("[data-key]")) {
      label.hidden = !keys.includes(label.dataset.key ?? "");
    }
    find("#picking").hidden = !this.hasKind;
    find("#postures").hidden = !this.hasKind || !this.form.querySelector("#postures input");
    this.aim(this.nextEmpty());
  }

  private nextEmpty(): Field | null {
    const fields = (this.keys[this.kind.value]?.[0] ?? []).flatMap((key) => this.fields(key));
    return fields.find((field) => field.matches(".place, textarea") && !field.value) ?? null;
  }

  private aim(field: Field | null): void {
    this.target?.classList.remove("picking");
    field?.classList.add("picking");
    this.target = field;
  }
}

function optionGroup(label: string, names: string[]): HTMLOptGroupElement {
  return element("optgroup", { label }, ...names.map((name) => new Option(name, name)));
}

function readValue(key: string, fields: Field[]): unknown {
  const [field] = fields;
  if (!field || fields.length > 1) return fields.map(({ value }) => value);
  if (key === "weights") return readWeights(field.value);
  return field.type === "number" ? tidy(Number(field.value) / scaleOf(field)) : field.value;
}

/** The last word of a line is the weight. It goes as typed, so that the server can name a slip. */
function readWeights(text: string): Record<string, string> {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  return Object.fromEntries(lines.map((line) => line.match(/^(.+?)\s+(\S+)$/)?.slice(1) ?? [line, ""]));
}
