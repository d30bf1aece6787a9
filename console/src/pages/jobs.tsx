import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count, duration } from "../format";
import { useListing } from "../hooks";
import { Dialog } from "../parts/dialog";
import { type Field, List, useActions } from "../parts/list";
import { Badge, Empty, Listing, Problem, Sql } from "../parts/states";
import { quoteText } from "../sql";

const PAUSE = 1000;
const MOST_SHOWN = 200;

interface Job {
  id: string;
  user: string;
  state: string;
  started: string;
  elapsed_ms: number;
  splits_done: number;
  splits: number;
  records_read: number;
  rows: number;
  statement: string;
  error: string | null;
  tasks_done: number;
  tasks: number;
}

const isUnderWay = ({ state }: Job): boolean => /COMPILING|QUEUED|RUNNING|FETCHING/.test(state);

function Log({ job, onClose }: { job: Job; onClose: () => void }): VNode {
  const listed = useListing<{ log: string[] }>("log", { job: job.id }, PAUSE);
  return (
    <Dialog title={`Job ${job.id}`} onClose={onClose}>
      <Sql sql={job.statement} />
      <Listing of={listed}>{({ log }) => <pre class="log">{log.join("\n")}</pre>}</Listing>
    </Dialog>
  );
}

function Statement({ job, onOpen }: { job: Job; onOpen: () => void }): VNode {
  const share = job.tasks > 0 ? job.tasks_done / job.tasks : job.splits_done / job.splits;
  return (
    <>
      <button type="button" class="statement" title="Show its log" onClick={onOpen}>
        {job.statement}
      </button>
      {isUnderWay(job) && <progress aria-label="Progress" value={share || undefined} />}
      {job.error && <div class="bad">{job.error}</div>}
    </>
  );
}

export function JobsPage(): VNode {
  const listed = useListing<{ jobs: Job[] }>("jobs", {}, PAUSE);
  const { fault, button } = useActions(listed.reload);
  const [opened, setOpened] = useState<Job>();
  const fields: Field<Job>[] = [
    { title: "State", show: ({ state }) => <Badge state={state} /> },
    { title: "Statement", class: "wide", show: (job) => <Statement job={job} onOpen={() => setOpened(job)} /> },
    { title: "User", show: ({ user }) => user },
    { title: "Started", show: ({ started }) => started.slice(11, 19) },
    { title: "Time", class: "number", show: ({ elapsed_ms }) => duration(elapsed_ms) },
    { title: "Records", class: "number", show: ({ records_read }) => count(records_read) },
    { title: "Rows", class: "number", show: ({ rows }) => count(rows) },
    { title: "Action", show: (job) => isUnderWay(job) && button("Kill", `KILL QUERY ${quoteText(job.id)}`) },
  ];
  return (
    <div class="page">
      <h1>Jobs</h1>
      {fault && <Problem fault={fault} />}
      <Listing of={listed}>
        {({ jobs }) =>
          jobs.length > 0 ? (
            <List label="Jobs" items={jobs.toReversed().slice(0, MOST_SHOWN)} fields={fields} />
          ) : (
            <Empty title="No jobs lately">
              Every statement is a job, from any client. You see your own, and an administrator everyone's.
            </Empty>
          )
        }
      </Listing>
      {opened && <Log job={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}
