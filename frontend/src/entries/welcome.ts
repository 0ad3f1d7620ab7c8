import { Outbox } from "../editor/outbox";
import { find } from "../lib/dom";

// Work that the editor could not send is sent from here too, and named for as long as it waits.
const notice = find("#unsent");
const outbox = new Outbox({ user: Number(notice.dataset.user), project: notice.dataset.project ?? "" });
outbox.onChange = () => {
  const count = outbox.unsent;
  const text = ngettext(
    "Your work on %(count)s image has not reached the server. It is kept on this device.",
    "Your work on %(count)s images has not reached the server. It is kept on this device.",
    count,
  );
  find("span", notice).textContent = interpolate(text, { count }, true);
  notice.hidden = !count;
};
outbox.retry();
