import type { MakeDisplay } from "../display";
import { ColourMap } from "../legend";

/** Viridis, with what is near in yellow. */
const STOPS = ["#fde725", "#5ec962", "#21918c", "#3b528b", "#440154"];

const make: MakeDisplay = (changes) =>
  new ColourMap({ title: gettext("Depth"), unit: "mm", decimals: 0, stops: STOPS }, changes);

export default make;
