/** The scripts that each user has run in this browser, newest first. */

export interface Entry {
  sql: string;
  time: number;
}

const MOST_ENTRIES = 100;
const MOST_CHARACTERS = 20_000;

const keyOf = (user: string): string => `history of ${user}`;

export function historyOf(user: string): Entry[] {
  return JSON.parse(localStorage.getItem(keyOf(user)) ?? "[]");
}

export function remember(user: string, sql: string): void {
  if (sql.length > MOST_CHARACTERS) return;
  const others = historyOf(user).filter((entry) => entry.sql !== sql);
  localStorage.setItem(keyOf(user), JSON.stringify([{ sql, time: Date.now() }, ...others].slice(0, MOST_ENTRIES)));
}

export function forgetHistory(user: string): void {
  localStorage.removeItem(keyOf(user));
}
