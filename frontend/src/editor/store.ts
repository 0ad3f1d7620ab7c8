/**
 * Values in localStorage under one prefix, each under a key of its own, so that two tabs never
 * overwrite each other's. What the browser will not store is held in memory instead.
 */
export class Store<T> {
  private readonly unstored = new Map<string, T>();
  /** Parsing is skipped for text that has not changed. */
  private parsed = new Map<string, T>();

  constructor(private readonly prefix: string) {}

  /** False when closing the tab would lose something. */
  get isDurable(): boolean {
    return this.unstored.size === 0;
  }

  all(): Map<string, T> {
    const found = new Map<string, T>();
    const parsed = new Map<string, T>();
    for (const key of attempt(() => Object.keys(localStorage)) ?? []) {
      const text = key.startsWith(this.prefix) ? localStorage.getItem(key) : null;
      const value = text && (this.parsed.get(text) ?? attempt<T>(() => JSON.parse(text)));
      if (!value) continue;
      parsed.set(text, value);
      found.set(key.slice(this.prefix.length), value);
    }
    this.parsed = parsed;
    return new Map([...found, ...this.unstored]);
  }

  set(key: string, value: T): void {
    try {
      localStorage.setItem(this.prefix + key, JSON.stringify(value));
      this.unstored.delete(key);
    } catch {
      this.unstored.set(key, value);
    }
  }

  delete(key: string): void {
    this.unstored.delete(key);
    attempt(() => localStorage.removeItem(this.prefix + key));
  }

  /** Hear what other tabs write; null is a removal. */
  watch(listener: (value: T | null) => void): void {
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.prefix)) listener(attempt<T>(() => JSON.parse(newValue ?? "null")));
    });
  }
}

function attempt<T>(action: () => T): T | null {
  try {
    return action();
  } catch {
    return null;
  }
}
