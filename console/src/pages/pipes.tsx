import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../format";
import { useListing } from "../hooks";
import { type Actions, useActions } from "../parts/list";
import { Plot, type Series } from "../parts/plot";
import { Badge, Empty, Listing, Problem } from "../parts/states";
import { tableName } from "../sql";

const PAUSE = 3000;
const EXAMPLE = "CREATE PIPE archiving EVERY 1 MINUTES AS\nINSERT INTO archive SELECT page, added, country FROM edits";

interface Pipe {
  database: string;
  name: string;
  source: string | null;
  target: string;
  every_seconds: number | null;
  state: string;
  lag: number | null;
  last_run: string | null;
  rows: number;
  last_error: string | null;
  lag_history: [time: number, lag: number][];
}

function Lag({ pipe: { lag, lag_history } }: { pipe: Pipe }): VNode {
  const series = useMemo((): Series => {
    const points =
      lag === null ? lag_history : [...lag_history, [Math.max(Date.now(), ...lag_history.map(([at]) => at + 1)), lag]];
    return {
      xName: "time",
      yName: "lag",
      xs: points.map(([at = 0]) => at),
      ys: points.map(([, y = 0]) => y),
      isTime: true,
    };
  }, [lag, lag_history.at(-1)?.[0]]);
  if (lag_history.length > 0) return <Plot series={series} kind="line" />;
  return (
    <p class="faint">{lag === null ? "Its lag is unknown or withheld." : "Its lag over time shows here shortly."}</p>
  );
}

function Card({ pipe, button }: { pipe: Pipe; button: Actions["button"] }): VNode {
  const name = tableName(pipe);
  const facts = {
    Lag: pipe.lag === null ? "unknown" : count(pipe.lag),
    "Rows written": count(pipe.rows),
    "Last run": pipe.last_run?.slice(0, 19) ?? "never",
    Runs: pipe.every_seconds ? `every ${count(pipe.every_seconds)} s` : "when asked",
  };
  return (
    <article class="card" aria-label={pipe.name}>
      <div class="bar">
        <h2>{pipe.database === "default" ? pipe.name : `${pipe.database}.${pipe.name}`}</h2>
        <Badge state={pipe.state} />
        <span class="faint grows">
          {pipe.source ?? "?"} → {pipe.target}
        </span>
        {pipe.state !== "paused" && button("Run now", `RUN PIPE ${name}`)}
        {pipe.state === "paused"
          ? button("Resume", `ALTER PIPE ${name} RESUME`)
          : button("Pause", `ALTER PIPE ${name} PAUSE`)}
      </div>
      <dl class="facts">
        {Object.entries(facts).map(([title, value]) => (
          <div key={title}>
            <dt class="faint">{title}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {pipe.last_error && <div class="problem">Last error: {pipe.last_error}</div>}
      <Lag pipe={pipe} />
    </article>
  );
}

export function PipesPage(): VNode {
  const listed = useListing<{ pipes: Pipe[] }>("pipes", {}, PAUSE);
  const { fault, button } = useActions(listed.reload);
  return (
    <div class="page">
      <h1>Pipes</h1>
      {fault && <Problem fault={fault} />}
      <Listing of={listed}>
        {({ pipes }) =>
          pipes.length > 0 ? (
            pipes.map((pipe) => <Card key={tableName(pipe)} pipe={pipe} button={button} />)
          ) : (
            <Empty title="You have no pipes" example={EXAMPLE}>
              A pipe copies a topic exactly once, into Parquet or into another topic.
            </Empty>
          )
        }
      </Listing>
    </div>
  );
}
