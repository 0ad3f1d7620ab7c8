import { find } from "../lib/dom";
import { request } from "../lib/http";
import { causeOf } from "../scheme/problems";
import type { Camera } from "./camera";

interface Job {
  url: string;
  state: string;
  error: string;
  result: { images: number; skipped: { cause: string }[] } | null;
}

const POLL_MS = 300;

/** The only way in which a frame is stored: as an ordinary import, at the camera's full size. */
export function setUpCapture(camera: Camera, url: string): void {
  document.querySelector("#capture")?.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      say(gettext("Storing the frame…"), "");
      say(await store(camera.grab(Infinity, 0.95), url), "success");
    } catch (failure) {
      say(causeOf(failure), "error");
    }
  });
}

function say(text: string, tone: string): void {
  Object.assign(find("#captured"), { textContent: text, className: `notice ${tone}`, hidden: false });
}

async function store(frame: Blob, url: string): Promise<string> {
  const name = `live-${new Date().toISOString().replace(/[:.]/g, "-")}.jpg`;
  const subject = find<HTMLInputElement>("#subject").value.trim();
  const body = new FormData();
  body.append("files", frame, name);
  const table = `image,subject\n${name},"${subject.replaceAll('"', '""')}"\n`;
  if (subject) body.append("files", new Blob([table]), "subjects.csv");
  let job = await request<Job>("POST", url, body);
  while (job.state === "queued" || job.state === "running") {
    await new Promise((done) => setTimeout(done, POLL_MS));
    job = await request<Job>("GET", job.url);
  }
  const cause = job.error || job.result?.skipped[0]?.cause;
  if (cause) throw new Error(cause);
  if (!job.result?.images) return gettext("The project has this very frame already.");
  return interpolate(gettext("Stored as %(name)s."), { name }, true);
}
