/** One row in full, with its nested values as trees. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Column, Row } from "../api";
import { localTime, plural } from "../format";
import { isNested } from "../sql";
import { Dialog } from "./dialog";

const STEP = 100;

/** A number as it was written, since JavaScript would round a large one. */
class Digits {
  constructor(readonly text: string) {}
}

/** Text that holds a JSON object or array opens too. */
function parsed({ type }: Column, value: string): unknown {
  if (!isNested(type) && !/^\s*[[{]/.test(value)) return undefined;
  try {
    return JSON.parse(value, (_, item: unknown, context?: { source?: string }) =>
      typeof item === "number" ? new Digits(context?.source ?? String(item)) : item,
    );
  } catch {
    return undefined;
  }
}

function Tree({ value, depth }: { value: unknown; depth: number }): VNode {
  const [isOpen, setOpen] = useState(depth < 3);
  const [most, setMost] = useState(STEP);
  if (value instanceof Digits) return <span class="digits">{value.text}</span>;
  if (typeof value !== "object" || value === null) {
    return <span class={value === null ? "null" : ""}>{value === null ? "NULL" : String(value)}</span>;
  }
  const entries = Object.entries(value);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{plural(entries.length, Array.isArray(value) ? "item" : "field")}</summary>
      {isOpen && (
        <ul>
          {entries.slice(0, most).map(([key, item]) => (
            <li key={key}>
              <span class="key">{key}</span> <Tree value={item} depth={depth + 1} />
            </li>
          ))}
        </ul>
      )}
      {isOpen && entries.length > most && (
        <button type="button" onClick={() => setMost(most + 10 * STEP)}>
          Show more
        </button>
      )}
    </details>
  );
}

function Value({ column, value }: { column: Column; value: string | null }): VNode {
  const tree = value === null ? null : parsed(column, value);
  const isTime = column.name === "__timestamp" && /^\d+$/.test(value ?? "");
  return (
    <dd>
      {value !== null && !(tree && isNested(column.type)) && <div>{value}</div>}
      {tree !== undefined && <Tree value={tree} depth={0} />}
      {isTime && <div class="faint">{localTime(Number(value))}, on this browser's clock</div>}
    </dd>
  );
}

export function Inspector({ columns, row, onClose }: { columns: Column[]; row: Row; onClose: () => void }): VNode {
  return (
    <Dialog title="Row" onClose={onClose}>
      <dl class="inspector">
        {columns.map((column, index) => (
          <div key={index}>
            <dt>
              {column.name} <span class="faint">{column.type}</span>
            </dt>
            <Value column={column} value={row[index] ?? null} />
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
