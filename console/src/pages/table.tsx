/** One table or topic. */
import type { VNode } from "preact";
import type { Column, Details } from "../api";
import { count, plural, sentence } from "../format";
import { useListing } from "../hooks";
import { type Field, List } from "../parts/list";
import { Empty, Listing, Sql } from "../parts/states";
import { tableLink } from "../place";
import { offsetsOf } from "../sql";
import { Records, SearchPage } from "./records";

const MOST_PARTITIONS = 1000;

const COLUMN_FIELDS: Field<Column>[] = [
  { title: "Column", class: "code", show: ({ name }) => name },
  { title: "Type", class: "code", show: ({ type }) => type },
  { title: "Comment", class: "wide", show: ({ comment }) => comment },
];

function Partitions({ table: { logs, partitions, is_restricted } }: { table: Details }): VNode {
  if (is_restricted) return <Empty title="Partitions are withheld">You may not see all of this table.</Empty>;
  if (logs.length > 0) {
    const most = Math.max(...logs.map(({ earliest, latest }) => latest - earliest), 1);
    const fields: Field<Details["logs"][number]>[] = [
      { title: "Partition", class: "number", show: ({ partition }) => partition },
      { title: "Earliest offset", class: "number", show: ({ earliest }) => count(earliest) },
      { title: "Next offset", class: "number", show: ({ latest }) => count(latest) },
      { title: "Offsets", class: "number", show: ({ earliest, latest }) => count(latest - earliest) },
      {
        title: "Against the largest",
        class: "wide",
        show: ({ earliest, latest }) => <progress aria-label="Size" value={latest - earliest} max={most} />,
      },
    ];
    return <List label="Partitions" items={logs} fields={fields} />;
  }
  if (partitions.length === 0) return <Empty title="It has no partitions" />;
  const title = partitions.length > MOST_PARTITIONS ? `The last ${count(MOST_PARTITIONS)} partitions` : "Partition";
  const fields: Field<string>[] = [{ title, class: "code", show: (name) => name }];
  return <List label="Partitions" items={partitions.slice(-MOST_PARTITIONS)} fields={fields} />;
}

function facts(table: Details): string {
  const { kind, topic, is_sampled, is_restricted, logs, partitions, comment } = table;
  const kinds = { topic: `Kafka table${topic && ` over ${topic}`}`, files: "Table of files", view: "View" };
  return [
    is_sampled ? "Topic, with columns from a sample" : kinds[kind],
    logs.length + partitions.length > 0 && plural(logs.length + partitions.length, "partition"),
    logs.length > 0 && plural(offsetsOf(table), "offset"),
    is_restricted && "some of it is masked or hidden for you",
    comment,
  ]
    .filter(Boolean)
    .join(" · ");
}

function View({ table, view }: { table: Details; view: string }): VNode {
  if (view === "search") return <SearchPage table={table} />;
  if (view === "partitions") return <Partitions table={table} />;
  if (view === "records") return <Records table={table} search={NEWEST} />;
  return (
    <>
      {table.query && <Sql sql={table.query} />}
      <List label="Columns" items={table.columns} fields={COLUMN_FIELDS} />
    </>
  );
}

const NEWEST = {};
const VIEWS = {
  topic: ["records", "search", "columns", "partitions"],
  files: ["records", "columns", "partitions"],
  view: ["records", "columns"],
};

export function TablePage({ database, name, view }: { database: string; name: string; view: string | null }): VNode {
  const details = useListing<{ table: Details }>("table", { in: database, name });
  return (
    <div class="page">
      <h1>
        <span class="faint">{database}.</span>
        {name}
      </h1>
      <Listing of={details}>
        {({ table }) => {
          const shown = VIEWS[table.kind].find((each) => each === view) ?? "records";
          return (
            <>
              <p class="faint">{facts(table)}</p>
              <nav class="tabs ruled" aria-label="Views of the table">
                {VIEWS[table.kind].map((each) => (
                  <a
                    key={each}
                    href={tableLink({ database, name }, each)}
                    aria-current={each === shown ? "page" : undefined}
                    onClick={details.reload}
                  >
                    {each === "records" && table.kind !== "topic" ? "Rows" : sentence(each)}
                  </a>
                ))}
              </nav>
              <View table={table} view={shown} />
            </>
          );
        }}
      </Listing>
    </div>
  );
}
