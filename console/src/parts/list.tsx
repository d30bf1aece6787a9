/** The makings of a page that lists things. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Fault, faultOf, query } from "../api";
import { LITERALLY } from "../sql";

export interface Field<T> {
  title: string;
  show: (item: T) => ComponentChildren;
  class?: "number" | "code" | "wide";
}

export function List<T>({ label, items, fields }: { label: string; items: T[]; fields: Field<T>[] }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls only what can have the focus.
    <section class="list" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {fields.map((field) => (
              <th key={field.title} class={field.class}>
                {field.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, index) => (
            <tr key={index}>
              {fields.map((field) => (
                <td key={field.title} class={field.class}>
                  {field.show(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export interface Actions {
  fault?: Fault;
  /** A button that runs a statement. */
  button: (label: string, sql: string) => VNode;
}

export function useActions(onDone: () => void): Actions {
  const [fault, setFault] = useState<Fault>();
  const [busy, setBusy] = useState<string[]>([]);
  const act = async (sql: string): Promise<void> => {
    if (busy.includes(sql)) return;
    setBusy((others) => [...others, sql]);
    setFault(await query(sql, LITERALLY).then(() => undefined, faultOf));
    setBusy((all) => all.filter((each) => each !== sql));
    onDone();
  };
  const button = (label: string, sql: string): VNode => (
    <button type="button" title={sql} aria-disabled={busy.includes(sql)} onClick={() => act(sql)}>
      {label}
    </button>
  );
  return { fault, button };
}
