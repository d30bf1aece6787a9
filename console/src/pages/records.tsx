/** A topic's newest records: all of them or those that match a search, once or as they come. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Details } from "../api";
import { HOUR, localTime } from "../format";
import { Histogram } from "../parts/histogram";
import { Result } from "../parts/result";
import { Empty, Sql } from "../parts/states";
import { useRun } from "../run";
import { has, LITERALLY, offsetsOf, payloadOf, type Range, type Search, selectNewest, selectRecords } from "../sql";

const SHOWN = 500;
/** A search in a topic of more offsets begins with the last hour. */
const FEW_OFFSETS = 20_000_000;
const LAST: Record<string, number> = { "15 minutes": HOUR / 4, hour: HOUR, day: 24 * HOUR, week: 168 * HOUR };

function Nothing({ isLive, isSearch }: { isLive: boolean; isSearch: boolean }): VNode {
  if (isLive) return <Empty title="Waiting for new records">They appear here as they are written.</Empty>;
  if (isSearch) return <Empty title="No record matches">Try a longer time, another column, or ignoring case.</Empty>;
  return <Empty title="There is nothing in it yet" />;
}

export function Records({ table, search }: { table: Details; search: Search }): VNode {
  const { run, start, cancel } = useRun();
  const [isRaw, setRaw] = useState(false);
  const isTopic = table.kind === "topic";
  const isFollowing = run?.isLive === true && run.state === "running";
  const fetchNewest = () => start(selectNewest(table, { ...search, isRaw }, SHOWN), LITERALLY);
  const follow = () => start(selectRecords(table, { ...search, isRaw, range: undefined }), LITERALLY, true);
  useEffect(() => void (isFollowing ? follow() : fetchNewest()), [search, isRaw]);
  return (
    <>
      <div class="bar">
        <button type="button" onClick={fetchNewest}>
          Reload
        </button>
        {isTopic && (
          <button type="button" aria-pressed={isFollowing} onClick={isFollowing ? cancel : follow}>
            Live tail
          </button>
        )}
        {isTopic && !table.is_restricted && (
          <label title="The value's bytes, which even a bad record has">
            <input type="checkbox" checked={isRaw} onChange={() => setRaw(!isRaw)} />
            Raw values
          </label>
        )}
      </div>
      {run && <Sql sql={run.sql} />}
      {run && (
        <Result
          run={run}
          onCancel={cancel}
          nothing={<Nothing isLive={run.isLive} isSearch={Boolean(search.text || search.key || search.range)} />}
        />
      )}
    </>
  );
}

const last = (span: number): Range => {
  const end = Math.ceil(Date.now() / 1000) * 1000;
  return [end - span, end];
};

function TimeField({
  label,
  time,
  onChange,
}: {
  label: string;
  time: number;
  onChange: (time: number) => void;
}): VNode {
  return (
    <label>
      {label}
      <input
        type="datetime-local"
        step={time % 1000 === 0 ? 1 : 0.001}
        required
        value={localTime(time).replace(" ", "T")}
        onChange={({ currentTarget: { value } }) => value && onChange(Date.parse(value))}
      />
    </label>
  );
}

export function SearchPage({ table }: { table: Details }): VNode {
  const hasTime = has(table, "__timestamp");
  const isLarge = offsetsOf(table) > FEW_OFFSETS;
  const [period, setPeriod] = useState(isLarge && hasTime ? "hour" : "all");
  const [search, setSearch] = useState<Search>(() => (period === "hour" ? { range: last(HOUR) } : {}));
  const [draft, setDraft] = useState(search);
  const edit = (change: Search): void => setDraft({ ...draft, ...change });
  const submit = (chosen: string, range = draft.range ?? last(HOUR)): void => {
    const span = LAST[chosen];
    const timed = span ? last(span) : range;
    setPeriod(chosen);
    setDraft((typed) => {
      const next = { ...typed, range: chosen === "all" ? undefined : timed };
      setSearch(next);
      return next;
    });
  };
  const [from = 0, to = 0] = draft.range ?? [];
  return (
    <>
      <form
        class="bar search"
        aria-label="Search"
        onSubmit={(event) => {
          event.preventDefault();
          submit(period);
        }}
      >
        <label class="grows">
          Text
          <input type="search" value={draft.text} onInput={(event) => edit({ text: event.currentTarget.value })} />
        </label>
        <label>
          In
          <select value={draft.within ?? ""} onChange={(event) => edit({ within: event.currentTarget.value })}>
            <option value="">any column</option>
            {!table.is_restricted && <option value="__value">the raw value</option>}
            {payloadOf(table).map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        {has(table, "__key") && (
          <label>
            Key
            <input
              type="search"
              size={12}
              value={draft.key}
              onInput={(event) => edit({ key: event.currentTarget.value })}
            />
          </label>
        )}
        {hasTime && (
          <label>
            Time
            <select value={period} onChange={(event) => submit(event.currentTarget.value)}>
              <option value="all">all</option>
              {Object.keys(LAST).map((name) => (
                <option key={name} value={name}>
                  the last {name}
                </option>
              ))}
              <option value="range">a range</option>
            </select>
          </label>
        )}
        {period === "range" && <TimeField label="From" time={from} onChange={(time) => edit({ range: [time, to] })} />}
        {period === "range" && <TimeField label="Until" time={to} onChange={(time) => edit({ range: [from, time] })} />}
        <label class="beside">
          <input
            type="checkbox"
            checked={draft.ignoresCase}
            onChange={() => edit({ ignoresCase: !draft.ignoresCase })}
          />
          Ignore case
        </label>
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {hasTime && <Histogram table={table} search={search} onPick={(range) => submit("range", range)} />}
      <Records table={table} search={search} />
    </>
  );
}
