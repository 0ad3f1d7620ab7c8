import { find } from "../lib/dom";
import { Review } from "../review/review";
import "../editor/layout.css";
import "../editor/panel.css";
import "../editor/screens.css";
import "../editor/dialogs.css";
import "../review/review.css";

new Review(JSON.parse(find("#review-config").textContent ?? "")).start();
