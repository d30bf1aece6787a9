/** Every name and value enters the console's own statements through here. */
import type { Column, Details, Table } from "./api";

/** A name cannot hold an escape, so these statements also run with variables left as they are. */
export const LITERALLY = { "hiveconf:hive.variable.substitute": "false" };

export function quoteName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

export function quoteText(text: string): string {
  const escaped = text
    .replace(/['\\]/g, "\\$&")
    .replace(/\p{Cc}|\$(?=\{)/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `'${escaped}'`;
}

export function tableName({ database, name }: Pick<Table, "database" | "name">): string {
  return `${quoteName(database)}.${quoteName(name)}`;
}

export const isNumeric = (type: string): boolean => /^((tiny|small|big)?int|float|double|decimal)\b/.test(type);
export const isNested = (type: string): boolean => type.includes("<");

/** Epoch milliseconds, with the end left out. */
export type Range = [from: number, to: number];

export interface Search {
  text?: string;
  /** A column's name, `__value` for the record's bytes, or nothing for every column. */
  within?: string;
  ignoresCase?: boolean;
  key?: string;
  range?: Range;
  /** Selects the value's bytes, which even a bad record has. */
  isRaw?: boolean;
}

const METADATA = ["__timestamp", "__partition", "__offset", "__key"];
export const TIME = "`__timestamp`";

export const has = (table: Details, name: string): boolean => table.columns.some((column) => column.name === name);
export const offsetsOf = ({ logs }: Details): number => logs.reduce((sum, log) => sum + log.latest - log.earliest, 0);
export const payloadOf = (table: Details): Column[] => table.columns.filter(({ name }) => !METADATA.includes(name));

/** The conditions under which a column holds the text. Only a number can be in a numeric column. */
function tests(path: string, { type, fields }: Column, text: string, ignoresCase: boolean): string[] {
  const holds = (expression: string): string[] => [
    ignoresCase
      ? `instr(lower(${expression}), lower(${quoteText(text)})) > 0`
      : `instr(${expression}, ${quoteText(text)}) > 0`,
  ];
  if (fields) return fields.flatMap((field) => tests(`${path}.${quoteName(field.name)}`, field, text, ignoresCase));
  if (/^(string|varchar|char)\b/.test(type)) return holds(path);
  if (type === "array<string>") return holds(`concat_ws('\\n', ${path})`);
  if (type === "map<string,string>") return holds(`concat_ws('\\n', map_values(${path}))`);
  if (isNumeric(type)) return /^-?\d{1,18}(\.\d{1,18})?$/.test(text) ? [`${path} = ${text}`] : [];
  const mayBeInIt = type === "binary" || (type === "boolean" ? /^(true|false)$/i : /^[\d :.-]+$/).test(text);
  return !isNested(type) && mayBeInIt ? holds(`CAST(${path} AS STRING)`) : [];
}

function where(table: Details, { text, within, ignoresCase = false, key, range }: Search): string {
  const conditions: string[] = [];
  if (range) conditions.push(`${TIME} >= ${range[0]} AND ${TIME} < ${range[1]}`);
  if (key) conditions.push(`\`__key\` = ${quoteText(key)}`);
  if (text) {
    const chosen = payloadOf(table).filter(({ name }) => !within || name === within);
    const columns = within === "__value" ? [{ name: within, type: "binary" }] : chosen;
    const any = columns.flatMap((column) => tests(quoteName(column.name), column, text, ignoresCase));
    conditions.push(any.length > 1 ? `(${any.join("\n    OR ")})` : (any[0] ?? "FALSE"));
  }
  return conditions.length > 0 ? `\nWHERE ${conditions.join("\n  AND ")}` : "";
}

/** Without an order or a limit, so that it can follow the topic. */
export function selectRecords(table: Details, search: Search): string {
  const payload = search.isRaw ? ["__value", "__error"] : payloadOf(table).map(({ name }) => name);
  const metadata = METADATA.filter((name) => has(table, name));
  const names = [...metadata, ...payload, ...(table.is_restricted ? [] : ["__headers"])];
  return `SELECT ${names.map(quoteName).join(", ")}\nFROM ${tableName(table)}${where(table, search)}`;
}

export function selectNewest(table: Details, search: Search, count: number): string {
  if (table.kind !== "topic") return `SELECT * FROM ${tableName(table)} LIMIT ${count}`;
  const order = ["__timestamp", "__offset"].filter((name) => has(table, name)).map((name) => `${quoteName(name)} DESC`);
  return `${selectRecords(table, search)}\n${order.length > 0 ? `ORDER BY ${order.join(", ")} ` : ""}LIMIT ${count}`;
}

export function selectSpan(table: Details): string {
  return `SELECT min(${TIME}), max(${TIME}) + 1 FROM ${tableName(table)}`;
}

export function selectCounts(table: Details, search: Search, start: number, step: number): string {
  const bucket = `(${TIME} - ${start}) DIV ${step}`;
  return `SELECT ${bucket} AS bar, count(*)\nFROM ${tableName(table)}${where(table, search)}\nGROUP BY ${bucket}`;
}
