import "../prescriptions/page.css";
import { find } from "../lib/dom";
import { setUpCompletion } from "../prescriptions/completion";

const page = find(".prescriptions");
for (const field of page.querySelectorAll<HTMLTextAreaElement>("[data-complete]")) {
  setUpCompletion(field, page.dataset[field.dataset.complete ?? ""] ?? "");
}
