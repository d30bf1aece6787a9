/** How many of a topic's records match a search, over time. Dragging across it picks a range. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Details, type Fault, faultOf, query } from "../api";
import { DAY, HOUR, MINUTE, plural, SECOND } from "../format";
import { LITERALLY, type Range, type Search, selectCounts, selectSpan } from "../sql";
import { Plot, type Series } from "./plot";
import { Problem } from "./states";

const MOST_BARS = 120;
const STEPS = [
  ...[1, 10, 100],
  ...[1, 5, 10, 30].flatMap((number) => [number * SECOND, number * MINUTE]),
  ...[15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 7 * DAY],
].sort((a, b) => a - b);

interface Bars {
  series: Series;
  step: number;
  total: number;
}

async function numbers(sql: string, signal: AbortSignal): Promise<number[][]> {
  const rows: Record<string, number>[] = await (await query(sql, LITERALLY, signal)).json();
  return rows.map(Object.values);
}

async function barsOf(table: Details, search: Search, signal: AbortSignal): Promise<Bars | undefined> {
  const [from, to] = search.range ?? (await numbers(selectSpan(table), signal))[0] ?? [];
  if (from == null || to == null || to <= from) return undefined;
  const least = (to - from) / MOST_BARS;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const start = Math.floor(from / step) * step;
  const xs = Array.from({ length: Math.ceil((to - start) / step) }, (_, bar) => start + bar * step);
  const ys = xs.map(() => 0);
  const counted = await numbers(selectCounts(table, { ...search, range: [from, to] }, start, step), signal);
  for (const [bar = 0, records = 0] of counted) ys[bar] = records;
  const total = ys.reduce((sum, records) => sum + records, 0);
  return { series: { xName: "time", yName: "records", xs, ys, isTime: true }, step, total };
}

const wholeBars = (from: number, to: number, step: number): Range => [
  Math.floor(from / step) * step,
  Math.ceil(to / step) * step,
];

interface Props {
  table: Details;
  search: Search;
  onPick: (range: Range) => void;
}

export function Histogram({ table, search, onPick }: Props): VNode | null {
  const [found, setFound] = useState<{ of?: Search; bars?: Bars; fault?: Fault }>({});
  useEffect(() => {
    const stop = new AbortController();
    barsOf(table, search, stop.signal).then(
      (bars) => setFound({ of: search, bars }),
      (error: unknown) => stop.signal.aborted || setFound({ of: search, fault: faultOf(error) }),
    );
    return () => stop.abort();
  }, [search]);
  const { bars, fault } = found;
  const isCurrent = found.of === search;
  if (isCurrent && !bars) return fault ? <Problem fault={fault} /> : null;
  return (
    <figure class="histogram" aria-busy={!isCurrent}>
      <figcaption class="faint">
        {isCurrent && bars ? `${plural(bars.total, "record")}. Drag across the bars to pick a time.` : "Counting…"}
      </figcaption>
      {bars && (
        <Plot
          series={bars.series}
          kind="bar"
          step={bars.step}
          onPick={(from, to) => onPick(wholeBars(from, to, bars.step))}
        />
      )}
    </figure>
  );
}
