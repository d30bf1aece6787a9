/** A run: how far it is, what it said, and its rows as a grid or a chart. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Fault } from "../api";
import { count, duration, plural, sentence } from "../format";
import { MOST_LIVE_ROWS, type Outcome, type Run } from "../run";
import { Chart } from "./chart";
import { Downloads } from "./downloads";
import { Grid } from "./grid";
import { Notices, Problem } from "./states";

const VIEWS = ["table", "line", "bar"] as const;

function summary({ state, isLive, progress, outcomes }: Run, shown?: Outcome): string {
  const rows = plural(shown?.rows.length ?? 0, isLive ? "record" : "row");
  if (isLive && state === "running") {
    return `Following · ${shown?.rows.length === MOST_LIVE_ROWS ? "the newest " : ""}${rows}`;
  }
  if (state === "running") {
    if (!progress) return "Running…";
    const { records_read, records_planned, tasks_done, tasks } = progress;
    const parts = [progress.state === "QUEUED" ? "Waiting for a turn" : "Running", duration(progress.elapsed_ms)];
    if (records_planned > 0) parts.push(`${count(records_read)} of ${plural(records_planned, "record")} read`);
    if (tasks > 0) parts.push(`${tasks_done} of ${plural(tasks, "task")}`);
    return parts.join(" · ");
  }
  if (state === "cancelled") return `${isLive ? "Stopped" : "Cancelled"}${shown ? ` after ${rows}` : ""}`;
  const stats = (shown ?? outcomes.at(-1))?.stats;
  if (state === "failed" || !stats) return shown?.rows.length && !shown.stats ? `Failed after ${rows}` : "Failed";
  const written = stats.rows > 0 ? `${plural(stats.rows, "row")} written` : "Done";
  const given = shown?.isCut ? `The first ${rows}; a download has them all` : rows;
  const parts = [shown ? given : written, duration(stats.elapsed_ms)];
  if (stats.records_read > 0) parts.push(`${plural(stats.records_read, "record")} read`);
  if (stats.files_read > 0) parts.push(`${plural(stats.files_read, "file")} read`);
  return parts.join(" · ");
}

interface Props {
  run: Run;
  onCancel?: () => void;
  /** What shows in the place of no rows. */
  nothing: VNode;
}

export function Result({ run, onCancel, nothing }: Props): VNode {
  const [view, setView] = useState<(typeof VIEWS)[number]>("table");
  const [chosen, setChosen] = useState("");
  const [downloading, setDownloading] = useState<{ run: Run; fault?: Fault }>();
  const results = run.outcomes.filter(({ columns }) => columns);
  const shown = results.find(({ job }) => job === chosen) ?? results.at(-1);
  const { records_read = 0, records_planned = 0 } = run.progress ?? {};
  const isWaiting = run.state === "running" && !run.isLive;
  const fault = run.fault ?? (downloading?.run === run ? downloading.fault : undefined);
  const hasRows = Boolean(shown?.rows.length);
  return (
    <section class="result" aria-label="Result" aria-busy={isWaiting}>
      <div class="bar">
        <output data-live={run.isLive && run.state === "running"}>{summary(run, shown)}</output>
        {isWaiting && onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        {results.length > 1 && (
          <select aria-label="Statement" value={shown?.job} onChange={(event) => setChosen(event.currentTarget.value)}>
            {results.map(({ job, statement }) => (
              <option key={job} value={job}>
                {statement.trim().slice(0, 40)}
              </option>
            ))}
          </select>
        )}
        {hasRows && (
          <fieldset class="joined" aria-label="View">
            {VIEWS.map((each) => (
              <button key={each} type="button" aria-pressed={view === each} onClick={() => setView(each)}>
                {sentence(each)}
              </button>
            ))}
          </fieldset>
        )}
        {shown && hasRows && !run.isLive && (
          <Downloads outcome={shown} onFault={(fault) => setDownloading({ run, fault })} />
        )}
      </div>
      {isWaiting && <progress aria-label="Progress" value={records_read / records_planned || undefined} />}
      {fault && <Problem fault={fault} />}
      <Notices notices={run.notices} />
      {shown?.columns && hasRows && view === "table" && (
        <Grid key={shown.job} columns={shown.columns} rows={shown.rows} />
      )}
      {shown?.columns && hasRows && view !== "table" && (
        <Chart key={shown.job} columns={shown.columns} rows={shown.rows} kind={view} />
      )}
      {shown && !hasRows && (shown.stats || (run.isLive && run.state === "running")) && nothing}
    </section>
  );
}
