import type { VNode } from "preact";
import { bytes, count } from "../format";
import { useListing } from "../hooks";
import { type Field, List, useActions } from "../parts/list";
import { Badge, Empty, Listing, Problem } from "../parts/states";
import { tableLink } from "../place";
import { quoteName, tableName } from "../sql";

interface Index {
  database: string;
  table: string;
  name: string;
  kind: string;
  columns: string;
  every_seconds: number | null;
  state: string | null;
  covered_offsets: number | null;
  uncovered_offsets: number | null;
  bytes: number | null;
}

function Coverage({ covered_offsets: covered, uncovered_offsets: uncovered }: Index): VNode {
  if (covered === null || uncovered === null) return <span class="faint">unknown or withheld</span>;
  const share = uncovered === 0 ? 1 : covered / (covered + uncovered);
  return (
    <>
      {Math.floor(share * 1000) / 10}%{" "}
      <span class="faint">
        {count(covered)} of {count(covered + uncovered)} offsets
      </span>
      <progress aria-label="Coverage" value={share} />
    </>
  );
}

export function IndexesPage(): VNode {
  const listed = useListing<{ indexes: Index[] }>("indexes");
  const { fault, button } = useActions(listed.reload);
  const tableOf = ({ database, table }: Index) => ({ database, name: table });
  const fields: Field<Index>[] = [
    { title: "Index", show: ({ name }) => name },
    { title: "Table", show: (index) => <a href={tableLink(tableOf(index))}>{index.table}</a> },
    { title: "Kind", show: ({ kind }) => kind },
    { title: "Columns", class: "code", show: ({ columns }) => columns },
    { title: "State", show: ({ state }) => state && <Badge state={state} /> },
    { title: "Coverage", class: "wide", show: Coverage },
    { title: "Size", class: "number", show: (index) => index.bytes !== null && bytes(index.bytes) },
    {
      title: "Rebuilt",
      show: ({ every_seconds }) => (every_seconds ? `every ${count(every_seconds)} s` : "when asked"),
    },
    {
      title: "Action",
      show: (index) =>
        button("Rebuild", `ALTER INDEX ${quoteName(index.name)} ON ${tableName(tableOf(index))} REBUILD`),
    },
  ];
  return (
    <div class="page">
      <h1>Indexes</h1>
      {fault && <Problem fault={fault} />}
      <Listing of={listed}>
        {({ indexes }) =>
          indexes.length > 0 ? (
            <List label="Indexes" items={indexes} fields={fields} />
          ) : (
            <Empty title="No table has an index" example="CREATE INDEX by_page ON TABLE edits (page) EVERY 1 MINUTES">
              An index finds one record among billions without a scan, and keeps no copy of them.
            </Empty>
          )
        }
      </Listing>
    </div>
  );
}
