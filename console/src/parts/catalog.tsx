/** Databases, their tables and topics, and their columns. Each level is fetched when it is opened. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Details, Table } from "../api";
import { count } from "../format";
import { CATALOG_CHANGED, useListing } from "../hooks";
import { type Place, tableLink } from "../place";
import { Listing } from "./states";

const TOPICS = "kafka";
const MOST_SHOWN = 300;

function Columns({ table }: { table: Table }): VNode {
  const details = useListing<{ table: Details }>("table", { in: table.database, name: table.name });
  return (
    <Listing of={details}>
      {({ table: { columns } }) => (
        <ul class="columns">
          {columns.map(({ name, type }) => (
            <li key={name} title={`${name} ${type}`}>
              <span>{name}</span> <span class="faint">{type}</span>
            </li>
          ))}
        </ul>
      )}
    </Listing>
  );
}

function Entry({ table, place }: { table: Table; place: Place }): VNode {
  const [isOpen, setOpen] = useState(false);
  const isShown = place.parameters.get("in") === table.database && place.parameters.get("name") === table.name;
  return (
    <li>
      <div class="entry">
        <button
          type="button"
          class="twist"
          aria-label={`Columns of ${table.name}`}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
        <a href={tableLink(table)} title={table.name} aria-current={isShown ? "page" : undefined}>
          {table.name}
        </a>
        {!table.is_sampled && <span class="faint">{table.kind}</span>}
      </div>
      {isOpen && <Columns table={table} />}
    </li>
  );
}

function Tables({ database, filter, place }: { database: string; filter: string; place: Place }): VNode {
  const listed = useListing<{ tables: Table[] }>("tables", { in: database });
  return (
    <Listing of={listed}>
      {({ tables }) => {
        const matching = tables.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
        return (
          <ul>
            {matching.slice(0, MOST_SHOWN).map((table) => (
              <Entry key={table.name} table={table} place={place} />
            ))}
            {matching.length === 0 && <li class="faint">{tables.length > 0 ? "None matches." : "None yet."}</li>}
            {matching.length > MOST_SHOWN && (
              <li class="faint">Filter to see the other {count(matching.length - MOST_SHOWN)}.</li>
            )}
          </ul>
        );
      }}
    </Listing>
  );
}

export function Catalog({ place, opened }: { place: Place; opened: string }): VNode {
  const listed = useListing<{ databases: string[] }>("databases");
  const [filter, setFilter] = useState("");
  const [isOpen, setOpen] = useState(() => new Map([opened, TOPICS].map((name) => [name, true])));
  return (
    <nav class="catalog" aria-label="Tables and topics">
      <div class="bar">
        <input
          type="search"
          aria-label="Filter tables and topics"
          placeholder="Filter"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button type="button" class="quiet" onClick={() => dispatchEvent(new Event(CATALOG_CHANGED))}>
          Refresh
        </button>
      </div>
      <Listing of={listed}>
        {({ databases }) =>
          databases.map((database) => (
            <details
              key={database}
              open={isOpen.get(database)}
              onToggle={({ currentTarget: { open } }) => setOpen((all) => new Map(all).set(database, open))}
            >
              <summary>{database === TOPICS ? "kafka · topics" : database}</summary>
              {isOpen.get(database) && <Tables database={database} filter={filter} place={place} />}
            </details>
          ))
        }
      </Listing>
    </nav>
  );
}
