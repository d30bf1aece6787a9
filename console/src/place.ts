/** Where in the console the user is. It lies after the `#`, which a browser sends to no server. */
import { useState } from "preact/hooks";
import type { Parameters, Table } from "./api";
import { useWindowEvent } from "./hooks";

export interface Place {
  page: string;
  parameters: URLSearchParams;
}

function present(): Place {
  const [, page, rest] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return { page: page ?? "query", parameters: new URLSearchParams(rest) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(present);
  useWindowEvent("hashchange", () => setPlace(present()));
  return place;
}

export function link(page: string, parameters?: Parameters): string {
  return parameters ? `#/${page}?${new URLSearchParams(parameters)}` : `#/${page}`;
}

export function tableLink({ database, name }: Pick<Table, "database" | "name">, view = "records"): string {
  return link("table", { in: database, name, view });
}
