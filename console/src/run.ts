/** A script's run, as it goes. */
import { useEffect, useRef, useState } from "preact/hooks";
import {
  type Column,
  events,
  type Fault,
  faultOf,
  type Parameters,
  type Progress,
  type Row,
  type RunEvent,
  type Stats,
} from "./api";

export const MOST_ROWS = 100_000;
export const MOST_LIVE_ROWS = 5_000;
const MOST_CHARACTERS = 256_000_000;

/** What one statement gave. */
export interface Outcome {
  job: string;
  statement: string;
  /** What runs it again in the same way. */
  parameters: Parameters;
  columns?: Column[];
  rows: Row[];
  stats?: Stats;
  isCut: boolean;
}

export interface Run {
  sql: string;
  /** It follows a topic, and keeps only the newest rows, with the newest first. */
  isLive: boolean;
  state: "running" | "finished" | "failed" | "cancelled";
  outcomes: Outcome[];
  notices: string[];
  progress?: Progress;
  fault?: Fault;
  database?: string;
  /** Unknown until the server has read the script. */
  hasSecret?: boolean;
}

function apply(run: Run, event: RunEvent, parameters: Parameters): void {
  const last = run.outcomes.at(-1);
  if (event.script) run.hasSecret = event.script.has_secret;
  if (event.job) {
    const { id, statement } = event.job;
    const again = run.database ? { ...parameters, database: run.database } : parameters;
    run.outcomes.push({ job: id, statement, parameters: again, rows: [], isCut: false });
    run.progress = undefined;
  }
  if (event.notice) run.notices.push(event.notice);
  if (event.progress) run.progress = event.progress;
  if (event.error) run.fault = event.error;
  if (!last) return;
  if (event.columns) last.columns = event.columns;
  if (event.rows && run.isLive) last.rows = [...event.rows.reverse(), ...last.rows].slice(0, MOST_LIVE_ROWS);
  if (event.rows && !run.isLive) last.rows.push(...event.rows);
  if (event.done) {
    last.stats = event.done.stats;
    last.isCut = event.done.is_cut;
    run.database = event.done.database;
  }
}

async function carryOut(run: Run, parameters: Parameters, stop: AbortController, show: () => void): Promise<void> {
  const own: Parameters = run.isLive
    ? { "hiveconf:dipper.follow": "true", "hiveconf:dipper.follow.from": "end" }
    : { limit: String(MOST_ROWS) };
  let characters = 0;
  try {
    for await (const [event, length] of events(run.sql, { ...parameters, ...own }, stop.signal)) {
      apply(run, event, parameters);
      show();
      if (event.rows && !run.isLive) characters += length;
      if (characters < MOST_CHARACTERS) continue;
      run.notices.push("the rows are more than a page can hold, so the statement was stopped; a download has them all");
      stop.abort();
    }
    run.state = run.fault ? "failed" : "finished";
  } catch (error) {
    run.state = stop.signal.aborted ? "cancelled" : "failed";
    if (!stop.signal.aborted) run.fault = faultOf(error);
  }
  show();
}

export interface Runner {
  run?: Run;
  /** Cancels the one before. It gives the run when that has ended. */
  start: (sql: string, parameters?: Parameters, isLive?: boolean) => Promise<Run>;
  cancel: () => void;
}

/** Draws its component again at most once a frame, and cancels the run when that goes. */
export function useRun(): Runner {
  const [, setFramesDrawn] = useState(0);
  const held = useRef<{ run?: Run; stop?: AbortController; frame: number }>({ frame: 0 }).current;
  const cancel = (): void => held.stop?.abort();
  useEffect(() => cancel, []);
  const show = (): void => {
    cancelAnimationFrame(held.frame);
    held.frame = requestAnimationFrame(() => setFramesDrawn((count) => count + 1));
  };
  const start: Runner["start"] = async (sql, parameters = {}, isLive = false) => {
    cancel();
    const run: Run = { sql, isLive, state: "running", outcomes: [], notices: [] };
    held.run = run;
    held.stop = new AbortController();
    show();
    await carryOut(run, parameters, held.stop, show);
    return run;
  };
  return { run: held.run, start, cancel };
}
