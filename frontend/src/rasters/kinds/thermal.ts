import type { MakeDisplay } from "../display";
import { ColourMap } from "../legend";

/** Inferno. */
const STOPS = ["#000004", "#420a68", "#932667", "#dd513a", "#fca50a", "#fcffa4"];
/** Degrees between neighbours at which the skin ends, as in `acumark.rasters.sampling`. */
const EDGE = 3;

const make: MakeDisplay = (changes) =>
  new ColourMap(
    { title: gettext("Temperature"), unit: "°C", decimals: 1, stops: STOPS, edge: EDGE },
    changes,
  );

export default make;
