import { attempt } from "./problems";

/** Writing the same value again would move the caret, and break off a Chinese input method. */
export function setValue(field: HTMLInputElement | HTMLTextAreaElement, value: string): void {
  if (field.value !== value) field.value = value;
}

export function onFile(input: HTMLInputElement, use: (file: File) => Promise<void>): void {
  input.addEventListener("change", async () => {
    const file = input.files?.[0];
    if (file) await attempt(() => use(file));
    // Or else the same file, once mended, could not be chosen again.
    input.value = "";
  });
}
