/** A chart of one of a result's columns by another. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Column, Row } from "../api";
import { isNumeric } from "../sql";
import { Plot, type Series } from "./plot";
import { Empty } from "./states";

const isTime = ({ name, type }: Column): boolean => name === "__timestamp" || type === "timestamp" || type === "date";

/** A TIMESTAMP has no zone, so it is read on the clock that the axis shows. */
function position({ type }: Column, value: string): number {
  if (isNumeric(type)) return Number(value);
  return Date.parse(type === "date" ? `${value}T00:00` : value.replace(" ", "T"));
}

function seriesOf(rows: Row[], [xAt, x]: [number, Column], [yAt, y]: [number, Column]): Series {
  const height = (row: Row): number | null => (Number.isFinite(Number(row[yAt] ?? NaN)) ? Number(row[yAt]) : null);
  const names = { xName: x.name, yName: y.name };
  if (!isTime(x) && !isNumeric(x.type)) {
    return { ...names, xs: [...rows.keys()], ys: rows.map(height), labels: rows.map((row) => row[xAt] ?? "NULL") };
  }
  const points = rows
    .map((row) => ({ at: position(x, row[xAt] ?? "NaN"), height: height(row) }))
    .filter(({ at }) => Number.isFinite(at))
    .sort((a, b) => a.at - b.at);
  return { ...names, xs: points.map(({ at }) => at), ys: points.map(({ height }) => height), isTime: isTime(x) };
}

interface ChoiceProps {
  label: string;
  among: [number, Column][];
  chosen: number;
  onChoose: (index: number) => void;
}

function Choice({ label, among, chosen, onChoose }: ChoiceProps): VNode {
  return (
    <label>
      {label}
      <select value={chosen} onChange={(event) => onChoose(Number(event.currentTarget.value))}>
        {among.map(([index, { name }]) => (
          <option key={index} value={index}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Chart({ columns, rows, kind }: { columns: Column[]; rows: Row[]; kind: "line" | "bar" }): VNode {
  const all = [...columns.entries()];
  const numeric = all.filter(([, { type }]) => isNumeric(type));
  const [xAt, setX] = useState(0);
  const [yAt, setY] = useState(
    (numeric.find(([at, { name }]) => at > 0 && !name.startsWith("__")) ?? numeric.at(-1))?.[0],
  );
  const [x, y] = [all[xAt], all[yAt ?? -1]];
  const series = useMemo(() => x && y && seriesOf(rows, x, y), [rows, rows.length, xAt, yAt]);
  if (!series || yAt === undefined) {
    return <Empty title="A chart needs a column of numbers">Add one, such as count(*) with a GROUP BY.</Empty>;
  }
  return (
    <div class="chart">
      <div class="bar">
        <Choice label="Show" among={numeric} chosen={yAt} onChoose={setY} />
        <Choice label="by" among={all} chosen={xAt} onChoose={setX} />
      </div>
      <Plot series={series} kind={kind} />
    </div>
  );
}
