import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { type Fault, faultOf, get, type Parameters } from "./api";

/** Is dispatched on the window after a statement that may have changed a definition or a right. */
export const CATALOG_CHANGED = "catalog-changed";

export function useWindowEvent(name: string, handle: () => void): void {
  useEffect(() => {
    addEventListener(name, handle);
    return () => removeEventListener(name, handle);
  }, [name, handle]);
}

export interface Loaded<T> {
  data?: T & { notices: string[] };
  fault?: Fault;
  reload: () => void;
}

/** A listing, which is asked for again when the catalog changes, and after each `pause` while the tab is visible. */
export function useListing<T>(route: string, parameters: Parameters = {}, pause = 0): Loaded<T> {
  const [loaded, setLoaded] = useState<Omit<Loaded<T>, "reload">>({});
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((last) => last + 1);
  useWindowEvent(CATALOG_CHANGED, reload);
  useEffect(() => {
    const stop = new AbortController();
    let timer = 0;
    const ask = async (): Promise<void> => {
      const answer = await get<Loaded<T>["data"]>(route, parameters, stop.signal).then(
        (data) => ({ data }),
        (error: unknown) => ({ fault: faultOf(error) }),
      );
      if (stop.signal.aborted) return;
      setLoaded(answer);
      if (pause > 0) wait();
    };
    const wait = (): void => {
      timer = setTimeout(() => (document.hidden ? wait() : ask()), pause);
    };
    ask();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [route, JSON.stringify(parameters), pause, round]);
  return { ...loaded, reload };
}

export function useSize(element: RefObject<HTMLElement>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const watched = element.current;
    if (!watched) return;
    const observer = new ResizeObserver(() => setSize({ width: watched.clientWidth, height: watched.clientHeight }));
    observer.observe(watched);
    return () => observer.disconnect();
  }, [element]);
  return size;
}
