// biome-ignore-all lint/a11y/useSemanticElements: a table cannot place its cells, or leave those out of view out.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active cell.

/** A result's rows. Only the cells in view exist in the page, so its speed does not depend on their number. */
import type { VNode } from "preact";
import { useId, useMemo, useRef, useState } from "preact/hooks";
import type { Column, Row } from "../api";
import { localTime } from "../format";
import { useSize } from "../hooks";
import { isNested, isNumeric } from "../sql";
import { Inspector } from "./inspector";

const ROW_HEIGHT = 28;
const HEAD_HEIGHT = 44;
const CHARACTER_WIDTH = 7.6;
const MOST_CHARACTERS = 300;

/** The head is row -1. */
type Cell = [row: number, column: number];
type Order = { column: number; isDescending: boolean };

function shown({ name }: Column, value: string | null | undefined): string {
  if (value == null) return "NULL";
  return name === "__timestamp" && /^\d+$/.test(value) ? localTime(Number(value)) : value.slice(0, MOST_CHARACTERS);
}

/** Where each column begins, and where the last ends. The first rows decide. */
function edgesOf(columns: Column[], rows: Row[]): number[] {
  const widest = columns.length === 1 ? 140 : 48;
  let edge = 0;
  const ends = columns.map((column, index) => {
    const lengths = rows.slice(0, 200).map((row) => shown(column, row[index]).length);
    const characters = Math.max(column.name.length + 2, Math.min(column.type.length, 14), ...lengths);
    edge += Math.ceil(Math.min(characters, widest) * CHARACTER_WIDTH) + 22;
    return edge;
  });
  return [0, ...ends];
}

function sorted(rows: Row[], type: string, { column, isDescending }: Order): Row[] {
  const keyOf = (value: string): string | number | bigint => {
    if (!isNumeric(type)) return value;
    return type === "bigint" ? BigInt(value) : Number(value);
  };
  const keyed = rows.flatMap((row) => (row[column] == null ? [] : [{ row, key: keyOf(row[column]) }]));
  keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (isDescending ? -1 : 1));
  return [...keyed.map(({ row }) => row), ...rows.filter((row) => row[column] == null)];
}

function moved([row, column]: Cell, { key, ctrlKey, metaKey }: KeyboardEvent, page: number): Cell | undefined {
  const isFar = ctrlKey || metaKey;
  const moves: Record<string, Cell> = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - page, column],
    PageDown: [row + page, column],
    Home: [isFar ? 0 : row, 0],
    End: [isFar ? Infinity : row, Infinity],
  };
  return moves[key];
}

const within = (number: number, least: number, most: number): number => Math.max(least, Math.min(number, most));

export function Grid({ columns, rows: given }: { columns: Column[]; rows: Row[] }): VNode {
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [[activeRow, activeColumn], setActive] = useState<Cell>([0, 0]);
  const [order, setOrder] = useState<Order>();
  const [opened, setOpened] = useState<Row>();
  const edges = useMemo(() => edgesOf(columns, given), [columns, Math.min(given.length, 200)]);
  const rows = useMemo(
    () => (order ? sorted(given, columns[order.column]?.type ?? "", order) : given),
    [given, given.length, order],
  );

  const edge = (column: number): number => edges[column] ?? 0;
  const page = Math.ceil(height / ROW_HEIGHT);
  const first = Math.max(Math.floor(scroll.top / ROW_HEIGHT) - 4, 0);
  const inView = [...columns.entries()].filter(
    ([index]) => edge(index + 1) > scroll.left - 400 && edge(index) < scroll.left + width + 400,
  );

  const choose = ([row, column]: Cell): void => {
    if (row >= 0) setOpened(rows[row]);
    else if (order?.column !== column) setOrder({ column, isDescending: false });
    else setOrder(order.isDescending ? undefined : { column, isDescending: true });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const wanted = moved([activeRow, activeColumn], event, page - 2);
    if (!wanted && event.key !== "Enter") return;
    event.preventDefault();
    if (!wanted) {
      choose([activeRow, activeColumn]);
      return;
    }
    const [row, column] = [within(wanted[0], -1, rows.length - 1), within(wanted[1], 0, columns.length - 1)];
    setActive([row, column]);
    box.current?.scrollTo({
      top: Math.min(Math.max(scroll.top, (row + 1) * ROW_HEIGHT + HEAD_HEIGHT - height), row * ROW_HEIGHT),
      left: Math.min(Math.max(scroll.left, edge(column + 1) - width), edge(column)),
    });
  };
  const onCopy = (event: ClipboardEvent): void => {
    if (!getSelection()?.isCollapsed) return;
    event.clipboardData?.setData("text/plain", rows[activeRow]?.[activeColumn] ?? "");
    event.preventDefault();
  };
  const attributesOf = (row: number, column: number, type: string) => ({
    id: `${id}-${row}-${column}`,
    "aria-colindex": column + 1,
    "aria-selected": row === activeRow && column === activeColumn,
    style: { left: `${edge(column)}px`, width: `${edge(column + 1) - edge(column)}px` },
    onClick: () => {
      setActive([row, column]);
      if (row < 0 || isNested(type)) choose([row, column]);
    },
  });
  const classOf = ({ name, type }: Column): string => {
    if (isNested(type)) return "nested";
    return isNumeric(type) && name !== "__timestamp" ? "number" : "";
  };
  const direction = order?.isDescending ? "descending" : "ascending";
  const isActiveDrawn =
    (activeRow < 0 || (activeRow >= first && activeRow < Math.min(first + page + 8, rows.length))) &&
    inView.some(([index]) => index === activeColumn);

  return (
    <>
      <div
        ref={box}
        class="grid"
        role="grid"
        aria-label="Rows. Enter opens one, or sorts by a heading."
        aria-rowcount={rows.length + 1}
        aria-colcount={columns.length}
        aria-activedescendant={isActiveDrawn ? `${id}-${activeRow}-${activeColumn}` : undefined}
        tabIndex={0}
        onScroll={({ currentTarget }) => setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })}
        onKeyDown={onKeyDown}
        onCopy={onCopy}
      >
        <div
          role="rowgroup"
          style={{ width: `${edges.at(-1)}px`, height: `${HEAD_HEIGHT + rows.length * ROW_HEIGHT}px` }}
        >
          <div role="row" class="head" aria-rowindex={1} style={{ height: `${HEAD_HEIGHT}px` }}>
            {inView.map(([index, column]) => (
              <div
                key={index}
                role="columnheader"
                class={classOf(column)}
                title={`${column.name} ${column.type}`}
                aria-sort={order?.column === index ? direction : undefined}
                {...attributesOf(-1, index, column.type)}
              >
                <b>{column.name}</b>
                <small>{column.type}</small>
              </div>
            ))}
          </div>
          {rows.slice(first, first + page + 8).map((row, offset) => (
            <div
              key={first + offset}
              role="row"
              aria-rowindex={first + offset + 2}
              style={{ top: `${HEAD_HEIGHT + (first + offset) * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
              onDblClick={() => setOpened(row)}
            >
              {inView.map(([index, column]) => (
                <div
                  key={index}
                  role="gridcell"
                  class={`${classOf(column)} ${row[index] == null ? "null" : ""}`}
                  {...attributesOf(first + offset, index, column.type)}
                >
                  {shown(column, row[index]).replaceAll("\n", "↵")}
                </div>
              ))}
            </div>
          ))}
        </div>
      </div>
      {opened && <Inspector columns={columns} row={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
