/** The user's camera, shown in a video element. */
export class Camera {
  onEnded = () => {};
  private stream: MediaStream | null = null;
  private readonly canvas = document.createElement("canvas");

  constructor(readonly video: HTMLVideoElement) {}

  get isOn(): boolean {
    return this.stream !== null;
  }

  get deviceId(): string {
    return this.stream?.getVideoTracks()[0]?.getSettings().deviceId ?? "";
  }

  async open(deviceId: string): Promise<void> {
    this.close();
    const video = { width: { ideal: 1280 }, frameRate: { ideal: 30 } };
    const wanted = deviceId ? { ...video, deviceId: { exact: deviceId } } : video;
    this.stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
    for (const track of this.stream.getTracks()) track.onended = () => this.onEnded();
    this.video.srcObject = this.stream;
    await this.video.play();
  }

  close(): void {
    for (const track of this.stream?.getTracks() ?? []) track.stop();
    this.stream = this.video.srcObject = null;
  }

  /** Browsers name their cameras only once one may be used. */
  async devices(): Promise<MediaDeviceInfo[]> {
    return (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  }

  /** The present frame as a JPEG. It is never mirrored, so that a left hand stays a left hand. */
  grab(longestSide: number, quality: number): Blob {
    const { video, canvas } = this;
    const scale = Math.min(1, longestSide / Math.max(video.videoWidth, video.videoHeight));
    const [width, height] = [Math.round(video.videoWidth * scale), Math.round(video.videoHeight * scale)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d", { willReadFrequently: true })?.drawImage(video, 0, 0, width, height);
    // Not toBlob: it waits until the browser is idle, which a busy machine seldom is.
    const text = atob(canvas.toDataURL("image/jpeg", quality).split(",")[1] ?? "");
    if (!text) throw new Error(gettext("The camera gives no picture."));
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return new Blob([bytes], { type: "image/jpeg" });
  }
}

export function whyNoCamera(failure: unknown): string {
  switch ((failure as Error).name) {
    case "NotAllowedError":
      return gettext("The browser may not use the camera. Allow it for this site, then start again.");
    case "NotFoundError":
    case "OverconstrainedError":
      return gettext("No camera was found. Connect one, then start again.");
    default:
      return gettext("The camera cannot be opened. Another program may be using it.");
  }
}
