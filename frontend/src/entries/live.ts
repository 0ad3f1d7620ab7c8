import { find } from "../lib/dom";
import { LivePage } from "../live/page";
import "../canvas/canvas.css";
import "../live/live.css";

new LivePage(JSON.parse(find("#live-config").textContent ?? "")).start();
