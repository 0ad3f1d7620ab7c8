import { button, setText } from "../canvas/controls";
import { find } from "../lib/dom";
import { request } from "../lib/http";
import { causeOf } from "../scheme/problems";
import { dropRule, type Rules } from "../scheme/rules";
import type { Config, Draft, Preview, RuledPoint } from "./api";
import { RuleForm } from "./form";
import { showList } from "./list";
import { RulePicture } from "./picture";

/** The draft holds only what the server has accepted, so it can always be drawn and saved. */
export class RulesPage {
  private draft: Draft;
  private saved: Draft;
  private version: number;
  private preview?: Preview;
  private selected = "";
  /** Why the form's rule is not in the draft. */
  private fault = "";
  private asked = 0;
  private answered = 0;
  /** Rules stand on one detector. Those of the others wait here in case the user switches back. */
  private readonly parked = new Map<string | null, Rules>();
  private readonly form: RuleForm;
  private readonly picture = new RulePicture();
  private readonly detector = find<HTMLSelectElement>("#detector");

  constructor(private readonly config: Config) {
    this.draft = this.saved = { detector: config.detector, rules: config.rules };
    this.version = config.version;
    this.form = new RuleForm(config.keys);
  }

  start(): void {
    this.form.onChange = () => this.edit();
    this.picture.onClick = (name) => {
      if (this.form.isPicking) this.form.pick(name);
      else if (this.preview?.points.some((point) => point.name === name)) this.select(name);
    };
    this.detector.onchange = () => {
      const detector = this.detector.value || null;
      this.parked.set(this.draft.detector, this.draft.rules);
      this.open({ detector, rules: this.parked.get(detector) ?? {} });
    };
    for (const step of ["previous", "next"] as const) {
      button(step).onclick = () => this.open(this.draft, this.preview?.image?.[step]);
    }
    find("#drop").onclick = () => this.drop();
    find("#revert").onclick = () => this.open(this.saved);
    find("#save").onclick = () => this.save();
    find("#new-helper").onsubmit = (event) => {
      event.preventDefault();
      this.addHelper(find<HTMLInputElement>("#helper-name"));
    };
    addEventListener("beforeunload", (event) => this.isChanged && event.preventDefault());
    this.open(this.draft);
  }

  private get point(): RuledPoint | undefined {
    return this.preview?.points.find(({ name }) => name === this.selected);
  }

  private get isChanged(): boolean {
    return JSON.stringify(this.draft) !== JSON.stringify(this.saved);
  }

  /** Resolves to whether this is now the draft. An answer that a newer request has overtaken is dropped. */
  private async attempt(draft: Draft, image = this.preview?.image?.id ?? null): Promise<boolean> {
    const number = ++this.asked;
    find<HTMLButtonElement>("#save").disabled = true;
    const answer = await request<Preview>("POST", this.config.urls.preview, { ...draft, image }).catch(
      causeOf,
    );
    if (number !== this.asked) return false;
    this.answered = number;
    this.fault = typeof answer === "string" ? answer : "";
    if (typeof answer !== "string") [this.draft, this.preview] = [draft, answer];
    this.render();
    return !this.fault;
  }

  private async open(draft: Draft, image?: number | null): Promise<void> {
    if (!(await this.attempt(draft, image ?? undefined))) return;
    const points = this.preview?.points ?? [];
    const first = points.find(({ rule, hidden }) => rule && !hidden) ?? points[0];
    this.select((this.point ?? first)?.name ?? "");
  }

  private select(name: string): void {
    [this.selected, this.fault] = [name, ""];
    if (this.preview) this.form.fill(name, this.point, this.preview);
    this.render();
  }

  private addHelper(field: HTMLInputElement): void {
    if (!field.value.trim()) return;
    this.select(field.value.trim());
    field.value = "";
    find("#rule [name=kind]").focus();
  }

  private edit(): void {
    const rule = this.form.read();
    if (!this.form.hasKind) this.drop();
    else if (rule) this.attempt({ ...this.draft, rules: { ...this.draft.rules, [this.selected]: rule } });
    else {
      this.answered = ++this.asked;
      this.fault = gettext("Fill in the empty fields to see this rule.");
      this.render();
    }
  }

  private drop(): void {
    this.open({ ...this.draft, rules: dropRule(this.draft.rules, this.selected) });
  }

  private async save(): Promise<void> {
    const { draft } = this;
    const problem = find("#problem");
    problem.hidden = find<HTMLButtonElement>("#save").disabled = true;
    try {
      const body = { ...draft, based_on: this.version };
      this.version = (await request<{ version: number }>("PUT", this.config.urls.rules, body)).version;
      this.saved = draft;
    } catch (failure) {
      [problem.textContent, problem.hidden] = [causeOf(failure), false];
    }
    this.render();
  }

  private render(): void {
    const { preview, point } = this;
    this.detector.value = this.draft.detector ?? "";
    const state = find("#rule-state");
    setText(state, this.fault || this.remark());
    state.hidden = !state.textContent;
    const isBuiltIn = Boolean(point?.rule && !point.own);
    find<HTMLOptionElement>("#rule [name=kind] option").disabled = isBuiltIn;
    find("#drop").hidden = !point?.own;
    this.renderSaveBar();
    if (!preview) return;
    showList(preview, this.selected, (name) => this.select(name));
    for (const step of ["previous", "next"] as const) {
      Object.assign(button(step), { hidden: !preview.image, disabled: !preview.image?.[step] });
    }
    setText(find("#caption"), captionOf(preview));
    this.picture.show(preview, this.selected).catch((failure) => setText(find("#caption"), causeOf(failure)));
  }

  private remark(): string {
    const { point, preview } = this;
    if (!point?.rule || !preview?.landmarks.some(({ at }) => at)) return "";
    if (!point.at)
      return gettext("No point here: lines are parallel, or landmarks coincide or have no place.");
    return point.hidden ? gettext("This point does not show in this photo's posture.") : "";
  }

  private renderSaveBar(): void {
    const { isChanged, version } = this;
    const stored = interpolate(gettext("Version %(number)s is in use."), { number: version }, true);
    setText(find("#save-state"), isChanged ? gettext("Not saved yet.") : stored);
    find("#save-bar").hidden = !isChanged && version === this.config.version;
    find<HTMLButtonElement>("#revert").disabled = !isChanged;
    find<HTMLButtonElement>("#save").disabled =
      !isChanged || Boolean(this.fault) || this.answered < this.asked;
  }
}

function captionOf({ image, drawing, posture, notice }: Preview): string {
  if (drawing) return `${notice} ${gettext("Shown on the reference picture.")}`.trim();
  if (notice || !image) return notice;
  return interpolate(gettext("%(name)s, seen from: %(posture)s."), { name: image.name, posture }, true);
}
