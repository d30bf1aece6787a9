/** The server's HTTP API, which docs/http-api.md describes. */

export interface Fault {
  message: string;
  hint?: string;
  line?: number;
  column?: number;
}

export class Failure extends Error {
  constructor(
    readonly fault: Fault,
    readonly needsPassword = false,
  ) {
    super(fault.message);
  }
}

export interface Account {
  user: string;
  database: string;
  login: "none" | "password" | "kerberos";
  version: string;
}

export interface Column {
  name: string;
  type: string;
  comment?: string;
  fields?: Column[];
}

export interface Table {
  database: string;
  name: string;
  kind: "topic" | "files" | "view";
  is_sampled: boolean;
  comment: string;
}

export interface Details extends Table {
  query: string;
  is_restricted: boolean;
  topic: string;
  columns: Column[];
  logs: { partition: number; earliest: number; latest: number }[];
  partitions: string[];
}

export interface Progress {
  state: string;
  elapsed_ms: number;
  records_read: number;
  records_planned: number;
  tasks_done: number;
  tasks: number;
}

export interface Stats {
  rows: number;
  records_read: number;
  files_read: number;
  elapsed_ms: number;
}

export type Row = (string | null)[];

export interface RunEvent {
  script?: { statements: number; has_secret: boolean };
  job?: { id: string; statement: string };
  columns?: Column[];
  rows?: Row[];
  progress?: Progress;
  notice?: string;
  done?: { is_cut: boolean; database: string; stats: Stats };
  error?: Fault;
}

export type Parameters = Record<string, string>;

/** Is dispatched on the window when the server no longer knows the user. */
export const LOGGED_OUT = "logged-out";

// Each tab has a session of its own, which a reload keeps.
const session = sessionStorage.getItem("session") ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
sessionStorage.setItem("session", session);

export function faultOf(error: unknown): Fault {
  if (error instanceof Failure) return error.fault;
  return { message: "the connection to the server failed", hint: "check that dipper serve is still running" };
}

async function send(route: string, parameters: Parameters, init: RequestInit = {}): Promise<Response> {
  const reply = await fetch(`api/v1/${route}?${new URLSearchParams({ session, ...parameters })}`, {
    ...init,
    headers: { "X-Requested-With": "console", ...init.headers },
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event(LOGGED_OUT));
  const isOurs = reply.headers.get("Content-Type") === "application/json";
  const fault = isOurs ? (await reply.json()).error : { message: `the server answered with status ${reply.status}` };
  throw new Failure(fault, reply.headers.get("WWW-Authenticate") === "Form");
}

export async function get<T>(route: string, parameters: Parameters = {}, signal?: AbortSignal): Promise<T> {
  return (await send(route, parameters, { signal })).json();
}

export async function logIn(user: string, password: string): Promise<Account> {
  const credentials = btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)));
  return (await send("session", {}, { headers: { Authorization: `Basic ${credentials}` } })).json();
}

export async function logOut(): Promise<void> {
  await send("logout", {}, { method: "POST" });
}

export async function complete(before: string, after: string): Promise<{ typed: string; words: string[] }> {
  return (await send("complete", {}, { method: "POST", body: JSON.stringify({ before, after }) })).json();
}

export function query(sql: string, parameters: Parameters = {}, signal?: AbortSignal): Promise<Response> {
  return send("query", parameters, { method: "POST", body: sql, signal });
}

/** Each event of a script's run, with the length of its line. Aborting cancels the statement. */
export async function* events(
  sql: string,
  parameters: Parameters,
  signal: AbortSignal,
): AsyncGenerator<[RunEvent, number]> {
  const reply = await query(sql, { ...parameters, format: "events" }, signal);
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield [JSON.parse(line), line.length];
  }
}
