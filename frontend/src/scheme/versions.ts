import { stamp } from "../canvas/controls";
import { find } from "../lib/dom";
import { request } from "../lib/http";
import { attempt } from "./problems";
import type { Store } from "./store";

export interface Version {
  version: number;
  created: string;
  name: string;
  names: string[];
  regions: string[];
  file: string;
}

/** Fetch and show the stored versions. Resolves to them, newest first. */
export async function listVersions(store: Store): Promise<Version[]> {
  const url = `${store.config.urls.schemes}?limit=1000`;
  const versions = (await request<{ results: Version[] }>("GET", url)).results.reverse();
  find("#versions tbody").replaceChildren(...versions.map((one, index) => row(store, one, index === 0)));
  find("#versions").hidden = !versions.length;
  return versions;
}

function row(
  store: Store,
  { version, created, name, names, regions, file }: Version,
  isInUse: boolean,
): HTMLElement {
  const row = stamp("#version-row");
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  find("th span", row).textContent = String(version);
  find(".badge", row).hidden = !isInUse;
  find("time", row).textContent = new Date(created).toLocaleString(document.documentElement.lang, style);
  find(".note", row).textContent = name;
  const count = regions.length;
  const more = interpolate(ngettext("%(count)s region", "%(count)s regions", count), { count }, true);
  find(".count", row).textContent = [names.length, count && more].filter(Boolean).join(" + ");
  find<HTMLAnchorElement>("a", row).href = file;
  find("button", row).onclick = () => attempt(() => store.load({ version }).then(() => scrollTo(0, 0)));
  return row;
}
