import type { Size } from "../canvas/geometry";
import { request } from "../lib/http";
import type { Camera } from "./camera";

export interface Located extends Size {
  found: { side: string; points: { name: string; x: number; y: number; confidence: number }[] }[];
}

/** One frame is encoded and sent while the server works on the other. More would only add delay. */
const IN_FLIGHT = 2;
const QUALITY = 0.8;
const RETRY_MS = 2000;

/** Sends each new frame of the camera for which the server has time, until it is stopped. */
export class Feed {
  private inFlight = 0;
  private sent = 0;
  private shown = 0;
  private restUntil = 0;
  private hasUnsent = false;
  private readonly aborter = new AbortController();

  constructor(
    private readonly camera: Camera,
    private readonly url: string,
    private readonly side: number,
    private readonly listener: { located(answer: Located): void; failed(failure: unknown): void },
  ) {
    this.awaitFrame();
  }

  stop(): void {
    this.aborter.abort();
  }

  private awaitFrame(): void {
    this.camera.video.requestVideoFrameCallback(() => {
      if (this.aborter.signal.aborted) return;
      this.hasUnsent = true;
      this.send();
      this.awaitFrame();
    });
  }

  private async send(): Promise<void> {
    const { signal } = this.aborter;
    if (signal.aborted || !this.hasUnsent || this.inFlight >= IN_FLIGHT) return;
    if (performance.now() < this.restUntil) return;
    const number = ++this.sent;
    this.hasUnsent = false;
    this.inFlight++;
    try {
      const body = this.camera.grab(this.side, QUALITY);
      const answer = await request<Located>("POST", this.url, undefined, { body, signal });
      if (number > this.shown && !signal.aborted) {
        this.shown = number;
        this.listener.located(answer);
      }
    } catch (failure) {
      this.restUntil = performance.now() + RETRY_MS;
      if (!signal.aborted) this.listener.failed(failure);
    }
    this.inFlight--;
    this.send();
  }
}
