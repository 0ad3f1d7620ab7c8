const LONGEST_SIDE = 1600;
const MOST_MB = 50;

/** An upright JPEG data URL of at most `limit` bytes. Drawing it anew also drops a photo's metadata. */
export async function shrink(file: File, limit: number): Promise<string> {
  const values = { file: file.name, limit: MOST_MB };
  if (file.size > MOST_MB * 2 ** 20) {
    throw new Error(interpolate(gettext("%(file)s is larger than %(limit)s MB."), values, true));
  }
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(
      interpolate(gettext("%(file)s is not a readable PNG, JPEG or WebP picture."), values, true),
    );
  });
  for (let scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height)); ; scale *= 0.8) {
    const url = encode(bitmap, scale);
    if (url.length * 0.75 <= limit) return url;
  }
}

function encode(bitmap: ImageBitmap, scale: number): string {
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(Math.round(bitmap.width * scale), 1);
  canvas.height = Math.max(Math.round(bitmap.height * scale), 1);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  // JPEG would turn a drawing's clear background black.
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.88);
}
