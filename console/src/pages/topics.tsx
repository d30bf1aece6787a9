import type { VNode } from "preact";
import { count } from "../format";
import { useListing } from "../hooks";
import { type Field, List } from "../parts/list";
import { Empty, Listing } from "../parts/states";
import { tableLink } from "../place";

interface Topic {
  topic: string;
  partitions: number;
  earliest: number;
  latest: number;
  offsets: number;
  cleanup: string | null;
}

const FIELDS: Field<Topic>[] = [
  {
    title: "Topic",
    class: "wide",
    show: ({ topic }) => <a href={tableLink({ database: "kafka", name: topic })}>{topic}</a>,
  },
  { title: "Partitions", class: "number", show: ({ partitions }) => count(partitions) },
  { title: "Offsets", class: "number", show: ({ offsets }) => count(offsets) },
  { title: "Earliest", class: "number", show: ({ earliest }) => count(earliest) },
  { title: "Latest", class: "number", show: ({ latest }) => count(latest) },
  { title: "Cleanup", show: ({ cleanup }) => cleanup },
];

function Topics(): VNode {
  const listed = useListing<{ topics: Topic[] }>("topics");
  return (
    <Listing of={listed}>
      {({ topics }) =>
        topics.length > 0 ? (
          <List label="Topics" items={topics} fields={FIELDS} />
        ) : (
          <Empty title="The cluster has no topics that you may see" />
        )
      }
    </Listing>
  );
}

export function TopicsPage(): VNode {
  const listed = useListing<{ databases: string[] }>("databases");
  return (
    <div class="page">
      <h1>Topics</h1>
      <Listing of={listed}>
        {({ databases }) =>
          databases.includes("kafka") ? (
            <Topics />
          ) : (
            <Empty title="There is no cluster to browse" example="SET kafka.bootstrap.servers=localhost:9092">
              Start the server with -b HOST:PORT, or name a cluster for this tab, and each topic shows here with no DDL.
              Where rights are checked, you also need a grant on the database kafka.
            </Empty>
          )
        }
      </Listing>
    </div>
  );
}
