import { find } from "../lib/dom";
import { HttpError, request } from "../lib/http";

type Chosen = { file: File; path: string; folder?: string };
type Job = {
  id: number;
  url: string;
  kind: string;
  state: string;
  step: string;
  done: number;
  total: number;
  result: { started?: number } | null;
};

const BATCH_FILES = 50;
const BATCH_BYTES = 32 * 2 ** 20;
const ATTEMPTS = 4;

export function setUpUpload(form: HTMLFormElement): void {
  const zone = find(".dropzone", form);
  for (const input of form.querySelectorAll<HTMLInputElement>("input[type=file]")) {
    input.addEventListener("change", () => {
      // A path begins with the chosen folder's own name, which is not part of an image's.
      const chosen = [...(input.files ?? [])].map((file) => ({
        file,
        path: file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name,
        folder: file.webkitRelativePath.replace(/\/.*/, ""),
      }));
      input.value = "";
      void send(form, Promise.resolve(chosen));
    });
  }
  // Dropped beside the zone, a file would replace the page.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.toggle("over", zone.contains(event.target as Node));
  });
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer && zone.contains(event.target as Node))
      void send(form, dropped(event.dataTransfer));
  });
  form.querySelector<HTMLSelectElement>("[name=subjects]")?.addEventListener("change", (event) => {
    const unused = (event.target as HTMLSelectElement).value !== "pattern";
    find("[data-pattern]", form).hidden = unused;
    find<HTMLInputElement>("[name=pattern]", form).disabled = unused;
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("beforeunload", (event) => {
    if (form.dataset.busy === "sending") event.preventDefault();
  });
}

async function dropped(transfer: DataTransfer): Promise<Chosen[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.length) return [...transfer.files].map((file) => ({ file, path: file.name }));
  const chosen = (await Promise.all(entries.map(filesBelow))).flat();
  const root = entries.length === 1 && entries[0]?.isDirectory ? entries[0].fullPath : "";
  return chosen.map(({ file, path }) => ({ file, path: path.slice(root.length + 1), folder: root.slice(1) }));
}

async function filesBelow(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    return [{ file, path: entry.fullPath }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[][] = [];
  for (;;) {
    // The browser hands a folder over a hundred entries at a time.
    const part = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (!part.length) return found.flat();
    found.push(...(await Promise.all(part.map(filesBelow))));
  }
}

function* batches(chosen: Chosen[]): Generator<Chosen[]> {
  let batch: Chosen[] = [];
  let bytes = 0;
  for (const item of chosen) {
    batch.push(item);
    bytes += item.file.size;
    if (batch.length >= BATCH_FILES || bytes >= BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
  }
  if (batch.length) yield batch;
}

async function send(form: HTMLFormElement, choice: Promise<Chosen[]>): Promise<void> {
  if ("busy" in form.dataset || !form.reportValidity()) return;
  const bar = find<HTMLProgressElement>("progress", form);
  const error = find("[role=alert]", form);
  const status = find("[role=status]", form);
  form.dataset.busy = "sending";
  [bar.hidden, error.hidden] = [false, true];
  try {
    const chosen = await choice;
    const upload = await sendFiles(form.dataset.uploads ?? "", chosen, bar);
    const folder = chosen[0]?.folder;
    const { pattern, fps, ...options } = Object.fromEntries(new FormData(form));
    const typed = { ...(pattern && { subjects: pattern }), ...(fps && { fps: Number(fps) }) };
    const body = { ...options, ...typed, upload, folder, preview: true };
    const started = await request<Job>("POST", form.dataset.imports ?? "", body);
    form.dataset.busy = "checking"; // the server has it all, so the page may be closed
    const job = started.kind === "preview" ? await finished(started, bar, status) : started;
    if (job.kind === "preview" && !job.result?.started)
      location.assign(`${form.dataset.jobs}${job.id}/preview/`);
    else location.reload();
  } catch (failure) {
    delete form.dataset.busy;
    [bar.hidden, status.hidden, error.hidden] = [true, true, false];
    error.textContent =
      failure instanceof HttpError
        ? failure.message
        : gettext("The upload broke off. Choose the files again: nothing is stored twice.");
  }
}

async function finished(started: Job, bar: HTMLProgressElement, status: HTMLElement): Promise<Job> {
  let job = started;
  while (job.state === "queued" || job.state === "running") {
    [status.hidden, status.textContent] = [false, job.step || gettext("Checking the files")];
    if (job.total) [bar.max, bar.value] = [job.total, job.done];
    else bar.removeAttribute("value");
    await pause(300);
    job = await withRetries(() => request<Job>("GET", started.url));
  }
  return job;
}

async function sendFiles(
  url: string,
  chosen: Chosen[],
  bar: HTMLProgressElement,
): Promise<string | undefined> {
  let upload: string | undefined;
  [bar.max, bar.value] = [chosen.length, 0];
  for (const batch of batches(chosen)) {
    const body = new FormData();
    if (upload) body.append("upload", upload);
    for (const { file, path } of batch) {
      body.append("files", file);
      body.append("paths", path);
    }
    upload = (await withRetries(() => request<{ upload: string }>("POST", url, body))).upload;
    bar.value += batch.length;
  }
  return upload;
}

async function withRetries<T>(call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (failure) {
      // A proxy answers 502 to 504 while the server restarts.
      const mayPass = !(failure instanceof HttpError) || (failure.status >= 502 && failure.status <= 504);
      if (!mayPass || attempt === ATTEMPTS) throw failure;
      await pause(1000 * attempt);
    }
  }
}

function pause(milliseconds: number): Promise<void> {
  return new Promise((done) => setTimeout(done, milliseconds));
}
