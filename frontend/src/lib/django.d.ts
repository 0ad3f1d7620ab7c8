// Defined by Django's JavaScript catalogue, which every page loads first.
declare function gettext(message: string): string;
declare function ngettext(one: string, many: string, count: number): string;
declare function interpolate(message: string, values: Record<string, string | number>, named: true): string;
