import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Account, get } from "../api";
import { draft, saveDraft } from "../draft";
import { localTime, plural } from "../format";
import { forgetHistory, historyOf, remember } from "../history";
import { CATALOG_CHANGED, useListing } from "../hooks";
import { Dialog } from "../parts/dialog";
import { Editor, type Handlers } from "../parts/editor";
import { Result } from "../parts/result";
import { Empty } from "../parts/states";
import { link, type Place } from "../place";
import { useRun } from "../run";

const RUN_KEYS = navigator.platform.startsWith("Mac") ? "⌘ Enter" : "Ctrl+Enter";

function History({ user, onClose }: { user: string; onClose: (sql?: string) => void }): VNode {
  const [entries, setEntries] = useState(() => historyOf(user));
  const forget = (): void => {
    forgetHistory(user);
    setEntries([]);
  };
  return (
    <Dialog title="History" onClose={() => onClose()}>
      {entries.length === 0 && (
        <Empty title="Nothing has been run yet">What you run is kept in this browser, unless it holds a secret.</Empty>
      )}
      <ul class="history">
        {entries.map(({ sql, time }) => (
          <li key={sql}>
            <button type="button" onClick={() => onClose(sql)}>
              <span class="faint">{localTime(time).slice(0, 16)}</span>
              <code>{sql.slice(0, 400)}</code>
            </button>
          </li>
        ))}
      </ul>
      {entries.length > 0 && (
        <button type="button" onClick={forget}>
          Clear the history
        </button>
      )}
    </Dialog>
  );
}

export function QueryPage({ account, place }: { account: Account; place: Place }): VNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>();
  const { run, start, cancel } = useRun();
  const databases = useListing<{ databases: string[] }>("databases").data?.databases ?? [];
  const [database, setDatabase] = useState(account.database);
  const [remark, setRemark] = useState("");
  const [showsHistory, setShowsHistory] = useState(false);
  const isShown = place.page === "query";

  const runText = async (): Promise<void> => {
    const { sql = "", mark } = editor.current?.take() ?? {};
    if (!sql.trim()) return;
    setRemark("");
    const { outcomes, fault, database: last, hasSecret } = await start(sql, { database });
    if (fault) mark?.(fault);
    if (last) setDatabase(last);
    if (hasSecret === false) remember(account.user, sql);
    if (outcomes.some(({ columns, stats }) => stats && !columns)) dispatchEvent(new Event(CATALOG_CHANGED));
  };
  const use = (name: string): void => {
    setDatabase(name);
    // Completion goes by the session's database. If there is no such one, the next run says so.
    get("session", { database: name }).catch(() => {});
  };
  const copyLink = async (): Promise<void> => {
    history.replaceState(null, "", link("query", { sql: editor.current?.text ?? "", database }));
    const isCopied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    setRemark(isCopied ? "The link is copied." : "The link is in the address bar.");
  };

  // The editor is made once, and reaches each drawing's handlers through this.
  const latest = useRef({ runText, cancel });
  latest.current = { runText, cancel };
  useLayoutEffect(() => {
    const handlers: Handlers = {
      run: () => latest.current.runText(),
      cancel: () => latest.current.cancel(),
      change: (text) => {
        saveDraft(text);
        // A reload must bring back the draft, and not the link that it began as.
        if (location.hash.startsWith("#/query?")) history.replaceState(null, "", link("query"));
      },
    };
    if (host.current) editor.current = new Editor(host.current, draft(), handlers);
    return () => editor.current?.destroy();
  }, []);
  useEffect(() => {
    if (!isShown) return;
    const [sql, linked] = [place.parameters.get("sql"), place.parameters.get("database")];
    if (linked) use(linked);
    if (sql === null) return editor.current?.focus();
    editor.current?.replace(sql);
    setRemark(`A link gave ${plural(sql.split("\n").length, "line")} of SQL, which has not been run.`);
  }, [place]);
  useEffect(() => {
    if (!showsHistory) editor.current?.focus();
  }, [showsHistory]);

  return (
    <div class="page query" hidden={!isShown}>
      <h1 class="unseen">Query</h1>
      <div class="bar">
        <button type="button" class="primary" onClick={runText}>
          Run <kbd>{RUN_KEYS}</kbd>
        </button>
        <select aria-label="Database" value={database} onChange={(event) => use(event.currentTarget.value)}>
          {[...new Set([...databases.filter((name) => name !== "kafka"), database])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <button type="button" onClick={() => setShowsHistory(true)}>
          History
        </button>
        <button type="button" onClick={copyLink}>
          Copy link
        </button>
        <span class="faint" aria-live="polite">
          {remark}
        </span>
      </div>
      <div ref={host} class="editor" />
      {run ? (
        <Result
          run={run}
          onCancel={cancel}
          nothing={<Empty title="No rows">The query ran, and nothing matched.</Empty>}
        />
      ) : (
        <Empty title="Write a query, or pick a table or a topic" example="SHOW TABLES">
          {RUN_KEYS} runs the selection, or else everything. Ctrl+Space completes a word, and Escape cancels.
        </Empty>
      )}
      {showsHistory && (
        <History
          user={account.user}
          onClose={(sql) => {
            setShowsHistory(false);
            if (sql) editor.current?.replace(sql);
          }}
        />
      )}
    </div>
  );
}
