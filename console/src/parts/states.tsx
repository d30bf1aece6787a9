/** What shows in the place of data, or beside it. */
import type { ComponentChildren, VNode } from "preact";
import type { Fault } from "../api";
import { sentence } from "../format";
import type { Loaded } from "../hooks";
import { link } from "../place";

interface EmptyProps {
  title: string;
  /** A statement that would change things. */
  example?: string;
  children?: ComponentChildren;
}

export function Empty({ title, example, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {example && <Sql sql={example} />}
    </div>
  );
}

export function Sql({ sql }: { sql: string }): VNode {
  return (
    <div class="sql">
      <pre>{sql}</pre>
      <a href={link("query", { sql })}>Open in the editor</a>
    </div>
  );
}

export function Problem({ fault }: { fault: Fault }): VNode {
  return (
    <div class="problem" role="alert">
      <strong>{sentence(fault.message)}</strong>
      {fault.hint && <div>Hint: {fault.hint}</div>}
    </div>
  );
}

export function Notices({ notices }: { notices: string[] }): VNode {
  return (
    <>
      {[...new Set(notices)].slice(-3).map((notice) => (
        <div key={notice} class="notice">
          {sentence(notice)}
        </div>
      ))}
    </>
  );
}

export function Listing<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ComponentChildren }): VNode {
  if (of.fault) return <Problem fault={of.fault} />;
  if (!of.data) return <p class="faint loading">Loading…</p>;
  return (
    <>
      <Notices notices={of.data.notices} />
      {children(of.data)}
    </>
  );
}

export function Badge({ state }: { state: string }): VNode {
  const word = state.toLowerCase().replace("_", " ");
  return (
    <span class="badge" data-state={word}>
      {word}
    </span>
  );
}
