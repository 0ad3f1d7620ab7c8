export interface Look {
  colour: string;
  isDiamond: boolean;
}

/**
 * Nobody tells fourteen colours apart, so each yin meridian shares one with its yang partner and is a
 * diamond instead of a disc. The seven colours are Okabe and Ito's, chosen for colour-blind readers.
 */
const PARTNERS = [
  ["LU", "LI", "#56b4e9"],
  ["SP", "ST", "#f0e442"],
  ["HT", "SI", "#d55e00"],
  ["KI", "BL", "#0072b2"],
  ["PC", "TE", "#cc79a7"],
  ["LR", "GB", "#009e73"],
  ["CV", "GV", "#e69f00"],
] as const;

/** Extra points, landmarks and a project's own points are white discs. */
export function lookOf(meridian: string): Look {
  const partners = PARTNERS.find(([yin, yang]) => meridian === yin || meridian === yang);
  return { colour: partners?.[2] ?? "#ffffff", isDiamond: partners?.[0] === meridian };
}

/** Regions take the seven colours in turn, and first those that stand out from skin. */
const REGION_ORDER = [0, 1, 5, 3, 4, 6, 2];

export function lookOfPoint({ meridian, region }: { meridian: string; region?: number }): Look {
  if (region === undefined) return lookOf(meridian);
  return { ...raterLook(REGION_ORDER[region % REGION_ORDER.length] ?? 0), isDiamond: false };
}

/** Neighbours in a list of raters differ in shape too, and only the fifteenth looks like the first. */
export function raterLook(number: number): Look {
  const [, , colour] = PARTNERS[number % PARTNERS.length] ?? PARTNERS[0];
  return { colour, isDiamond: number % 2 === 1 };
}

export function paintSwatch(swatch: HTMLElement, { colour, isDiamond }: Look): void {
  swatch.style.background = colour;
  swatch.classList.toggle("diamond", isDiamond);
}
