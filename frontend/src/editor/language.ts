import { describeFailure } from "../canvas/scale";
import { find } from "../lib/dom";
import { request } from "../lib/http";
import { toast } from "./messages";

/** This page stays open for hours, and a new log-in outdates the token and the address in its form. */
export function bindLanguage(): void {
  const form = find<HTMLFormElement>("form.language");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const body = new FormData();
    body.set("language", (event.submitter as HTMLButtonElement).value);
    request("POST", form.action, body).then(
      () => location.reload(),
      (error) => toast(describeFailure(error)),
    );
  });
}
