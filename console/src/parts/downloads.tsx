import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Fault, faultOf, query } from "../api";
import type { Outcome } from "../run";

const FORMATS = [
  { label: "CSV", format: "spreadsheet", ending: "csv" },
  { label: "JSON", format: "json", ending: "json" },
  { label: "Parquet", format: "parquet", ending: "parquet" },
];

/** Each runs the statement again, so that it has every row, and is refused if that would write. */
export function Downloads({ outcome, onFault }: { outcome: Outcome; onFault: (fault?: Fault) => void }): VNode {
  const [busy, setBusy] = useState<AbortController>();
  const download = async (format: string, ending: string): Promise<void> => {
    const stop = new AbortController();
    setBusy(stop);
    onFault(undefined);
    try {
      const parameters = { ...outcome.parameters, format, read_only: "true" };
      const file = await (await query(outcome.statement, parameters, stop.signal)).blob();
      const href = URL.createObjectURL(file);
      Object.assign(document.createElement("a"), { href, download: `dipper-${outcome.job}.${ending}` }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      if (!stop.signal.aborted) onFault(faultOf(error));
    }
    setBusy(undefined);
  };
  return (
    <fieldset class="joined" aria-label="Download">
      {FORMATS.map(({ label, format, ending }) => (
        <button
          key={label}
          type="button"
          title={`Runs the statement again, and saves all of its rows as ${label}`}
          aria-disabled={busy !== undefined}
          onClick={() => busy || download(format, ending)}
        >
          ↓ {label}
        </button>
      ))}
      {busy && (
        <button type="button" onClick={() => busy.abort()}>
          Cancel download
        </button>
      )}
    </fieldset>
  );
}
