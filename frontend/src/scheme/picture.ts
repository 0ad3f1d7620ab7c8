import { setText } from "../canvas/controls";
import { clamp } from "../canvas/geometry";
import { lookOf } from "../canvas/palette";
import { find } from "../lib/dom";
import type { Draft, Place, Point } from "./draft";
import { onFile } from "./fields";
import { shrink } from "./shrink";
import type { Store } from "./store";

const NUDGE = 0.005;
const ARROWS: Partial<Record<string, Place>> = {
  ArrowLeft: [-NUDGE, 0],
  ArrowRight: [NUDGE, 0],
  ArrowUp: [0, -NUDGE],
  ArrowDown: [0, NUDGE],
};

/** The reference picture, and each point's place on it. */
export function setUpPicture(store: Store): void {
  const frame = find("#picture");
  const image = find<HTMLImageElement>("img", frame);
  const choice = find<HTMLSelectElement>("#picture-choice");
  const place = (at: number[], isRun = false) =>
    store.point && store.editPoint({ reference: at.map(tidy) as Place }, isRun);
  let shown: string | null = null;

  choice.onchange = () => setPicture(store, choice.value || null);
  onFile(find("#picture-file"), async (file) => {
    setPicture(store, await shrink(file, store.config.maxPictureBytes));
  });
  image.onload = () => frame.style.setProperty("--ratio", String(image.naturalWidth / image.naturalHeight));
  frame.onclick = ({ clientX, clientY }) => {
    const { left, top, width, height } = image.getBoundingClientRect();
    place([(clientX - left) / width, (clientY - top) / height]);
  };
  frame.onkeydown = (event) => {
    const [step, [x, y]] = [ARROWS[event.key], store.point?.reference ?? [0.5, 0.5]];
    if (!step) return;
    event.preventDefault();
    place([x + step[0], y + step[1]], true);
  };
  find("#picture-help button").onclick = () => store.editPoint({ reference: null });

  store.onRender(() => {
    const { picture } = store.draft;
    const builtin = store.config.pictures[picture ?? ""];
    choice.value = picture && !builtin ? "own" : (picture ?? "");
    frame.hidden = !picture;
    find("#picture-help").hidden = !picture || !store.point;
    find("#no-picture").hidden = Boolean(picture);
    if (picture && picture !== shown) image.src = builtin?.url ?? picture;
    shown = picture;
    if (store.point) draw(store.draft, store.point);
    else find("#picture svg").replaceChildren();
  });
}

const tidy = (share: number) => Math.round(clamp(share, 0, 1) * 1000) / 1000;

/** Places belong to their picture. They outlast only a change from one upload to another, often its sharper copy. */
function setPicture(store: Store, picture: string | null): void {
  const keeps = [picture, store.draft.picture].every((one) => one?.startsWith("data:"));
  const placeOf = ({ name, wording, reference }: Point) =>
    keeps ? reference : store.builtinPlace(picture, wording?.code || name);
  const points = store.draft.points.map((point) => ({ ...point, reference: placeOf(point) }));
  const count = picture ? points.filter(({ reference }) => !reference).length : 0;
  const news = ngettext(
    "%(count)s point needs a place on it.",
    "%(count)s points need a place on it.",
    count,
  );
  store.edit((draft) => ({ ...draft, picture, points }), {
    news: count ? `${gettext("New picture.")} ${interpolate(news, { count }, true)}` : "",
  });
}

function draw({ points, lines }: Draft, selected: Point): void {
  const places = new Map(
    points.map(({ name, reference }) => [name, reference?.map((share) => `${share * 100}%`)]),
  );
  const shapes: SVGElement[] = [];
  for (const [from, to] of lines) {
    const [[x1, y1] = [], [x2, y2] = []] = [places.get(from), places.get(to)];
    if (x1 && x2) shapes.push(shape("line", { x1, y1, x2, y2 }));
  }
  for (const { name, wording } of points) {
    const [cx, cy] = places.get(name) ?? [];
    if (cx)
      shapes.push(shape("circle", { cx, cy, r: "4", fill: lookOf(wording?.meridian ?? "").colour }, name));
  }
  const [cx, cy] = places.get(selected.name) ?? [];
  if (cx) shapes.push(shape("circle", { cx, cy, r: "9", class: "ring" }));
  find("#picture svg").replaceChildren(...shapes);

  const help = cx ? gettext("Click or tap to move %(name)s.") : gettext("Click or tap to place %(name)s.");
  setText(find("#picture-help span"), interpolate(help, { name: selected.name }, true));
  find("#picture-help button").hidden = !cx;
}

function shape(tag: string, attributes: Record<string, string | undefined>, title = ""): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value = ""] of Object.entries(attributes)) element.setAttribute(name, value);
  if (title) element.appendChild(shape("title", {})).textContent = title;
  return element;
}
