/** Rules as a scheme holds them. Only the server computes with them; here their names are kept in step. */

export type Rule = { kind: string } & Record<string, unknown>;
export type Rules = Record<string, Rule>;

const ONE_NAME = ["at", "from", "to", "towards"];
const TWO_NAMES = ["along", "unit", "first", "second"];

function withNames(rule: Rule, rename: (name: string) => string): Rule {
  const copy = { ...rule };
  for (const [key, value] of Object.entries(rule)) {
    if (ONE_NAME.includes(key)) copy[key] = rename(value as string);
    if (TWO_NAMES.includes(key)) copy[key] = (value as string[]).map(rename);
    if (key === "weights") {
      copy[key] = Object.fromEntries(Object.entries(value as object).map(([name, n]) => [rename(name), n]));
    }
  }
  return copy;
}

function refersTo(rule: Rule, name: string): boolean {
  return JSON.stringify(withNames(rule, (other) => (other === name ? "" : other))) !== JSON.stringify(rule);
}

/** Make the rules refer to `name` in place of `old`. */
export function redirect(rules: Rules, old: string, name: string): Rules {
  const rename = (other: string) => (other === old ? name : other);
  return Object.fromEntries(Object.entries(rules).map(([key, rule]) => [key, withNames(rule, rename)]));
}

export function renameRule(rules: Rules, old: string, name: string): Rules {
  return Object.fromEntries(Object.entries(rules).map(([key, rule]) => [key === old ? name : key, rule]));
}

export function dropRule(rules: Rules, name: string): Rules {
  return Object.fromEntries(Object.entries(rules).filter(([key]) => key !== name));
}

export function dependents(rules: Rules, name: string): string[] {
  return Object.entries(rules).flatMap(([key, rule]) => (key !== name && refersTo(rule, name) ? [key] : []));
}

/** Without every rule that needs this landmark, directly or through others. */
export function dropDependents(rules: Rules, name: string): Rules {
  return dependents(rules, name).reduce((rest, key) => dropDependents(dropRule(rest, key), key), rules);
}
