import { setText } from "../canvas/controls";
import { find } from "../lib/dom";
import { HttpError } from "../lib/http";
import { causeOf } from "../scheme/problems";
import { Camera, whyNoCamera } from "./camera";
import { setUpCapture } from "./capture";
import { Feed, type Located } from "./feed";
import { type Legend, Overlay } from "./overlay";

interface Config extends Legend {
  urls: Record<"frames" | "imports", string>;
  frameSide: number;
}

const RATE_OVER_MS = 2000;
const MODEL_MISSING = 424;

export class LivePage {
  private readonly stage = find(".live .stage");
  private readonly power = find<HTMLButtonElement>("#power");
  private readonly cameras = find<HTMLSelectElement>("#camera");
  private readonly locator = find<HTMLSelectElement>("#locator");
  private readonly mirror = find<HTMLInputElement>("#mirror");
  private readonly names = find<HTMLInputElement>("#names");
  private readonly camera = new Camera(find<HTMLVideoElement>("video"));
  private readonly overlay: Overlay;
  private feed?: Feed;
  private frame: Located | null = null;
  /** When the latest answers came. */
  private times: number[] = [];

  constructor(private readonly config: Config) {
    this.overlay = new Overlay(this.stage, config);
  }

  start(): void {
    this.power.onclick = () => (this.camera.isOn ? this.stop(gettext("The camera is off.")) : this.open());
    this.cameras.onchange = () => this.open(this.cameras.value);
    this.locator.onchange = () => this.camera.isOn && this.watch();
    this.mirror.onchange = this.names.onchange = () => this.draw();
    this.camera.onEnded = () => this.stop(gettext("The camera was disconnected."));
    setUpCapture(this.camera, this.config.urls.imports);
    if (isSecureContext && navigator.mediaDevices) return;
    this.power.disabled = true;
    this.say(
      gettext(
        "Browsers allow the camera only over HTTPS, or on localhost. Ask for this server's HTTPS address.",
      ),
    );
  }

  private async open(deviceId = ""): Promise<void> {
    this.stop(gettext("Waiting for the camera…"));
    this.power.disabled = this.cameras.disabled = true;
    try {
      await this.camera.open(deviceId);
      const devices = await this.camera.devices();
      this.cameras.replaceChildren(...devices.map((device) => new Option(device.label, device.deviceId)));
      Object.assign(this.cameras, { value: this.camera.deviceId, hidden: devices.length < 2 });
      this.watch();
    } catch (failure) {
      this.stop(whyNoCamera(failure));
    }
    this.power.disabled = this.cameras.disabled = false;
  }

  private watch(): void {
    this.feed?.stop();
    const query = new URLSearchParams({ locator: this.locator.value, stream: crypto.randomUUID() });
    this.feed = new Feed(this.camera, `${this.config.urls.frames}?${query}`, this.config.frameSide, {
      located: (frame) => this.located(frame),
      failed: (failure) => this.failed(failure),
    });
    this.clear(gettext("Looking…"));
  }

  private stop(message: string): void {
    this.feed?.stop();
    this.camera.close();
    this.clear(message);
  }

  private located(frame: Located): void {
    const now = performance.now();
    this.frame = frame;
    this.times = [...this.times.filter((time) => now - time < RATE_OVER_MS), now];
    const rate = Math.round((1000 * (this.times.length - 1)) / (now - (this.times[0] ?? now)));
    setText(find("#rate"), rate ? interpolate(gettext("%(rate)s frames/s"), { rate }, true) : "");
    this.say(
      frame.found.length ? "" : gettext("Nothing recognised. Bring all of it into view, in good light."),
    );
    this.stage.dataset.points = String(frame.found.flatMap(({ points }) => points).length);
    this.offerDownload(false);
    this.draw();
  }

  private failed(failure: unknown): void {
    const isLost = failure instanceof TypeError;
    this.clear(isLost ? gettext("The server cannot be reached. Trying again…") : causeOf(failure));
    this.offerDownload(failure instanceof HttpError && failure.status === MODEL_MISSING);
  }

  private clear(message: string): void {
    const { isOn } = this.camera;
    [this.frame, this.times] = [null, []];
    setText(find("#rate"), "");
    setText(find("span", this.power), isOn ? gettext("Stop the camera") : gettext("Start the camera"));
    this.power.classList.toggle("quiet", isOn);
    document.querySelector("#capture button")?.toggleAttribute("disabled", !isOn);
    this.stage.dataset.points = "0";
    this.say(message);
    this.draw();
  }

  private offerDownload(isMissing: boolean): void {
    document.querySelector("#download")?.toggleAttribute("hidden", !isMissing);
  }

  private say(message: string): void {
    setText(find("#message"), message);
  }

  private draw(): void {
    this.stage.classList.toggle("mirrored", this.mirror.checked);
    this.overlay.draw(this.frame, this.mirror.checked, this.names.checked);
  }
}
