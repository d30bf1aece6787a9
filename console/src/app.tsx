import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useVisit } from "./account";
import type { Account, Fault } from "./api";
import { sentence } from "./format";
import { useWindowEvent } from "./hooks";
import { IndexesPage } from "./pages/indexes";
import { JobsPage } from "./pages/jobs";
import { LoginPage } from "./pages/login";
import { PipesPage } from "./pages/pipes";
import { QueryPage } from "./pages/query";
import { TablePage } from "./pages/table";
import { TopicsPage } from "./pages/topics";
import { Catalog } from "./parts/catalog";
import { Empty, Problem } from "./parts/states";
import { link, type Place, usePlace } from "./place";
import { isDark, switchTheme, THEME_CHANGED } from "./theme";

const LISTS: Record<string, () => VNode> = {
  topics: TopicsPage,
  jobs: JobsPage,
  pipes: PipesPage,
  indexes: IndexesPage,
};

function OtherPage({ page, parameters }: Place): VNode {
  const List = Object.hasOwn(LISTS, page) && LISTS[page];
  if (List) return <List />;
  const [database, name] = [parameters.get("in"), parameters.get("name")];
  if (page !== "table" || !database || !name) return <Empty title="There is no such page">Pick one above.</Empty>;
  return <TablePage key={`${database}.${name}`} database={database} name={name} view={parameters.get("view")} />;
}

function ThemeSwitch(): VNode {
  const [dark, setDark] = useState(isDark);
  useWindowEvent(THEME_CHANGED, () => setDark(isDark()));
  return (
    <button type="button" class="quiet" onClick={switchTheme}>
      {dark ? "Light" : "Dark"}
    </button>
  );
}

function Workspace({ account, fault, onLeave }: { account: Account; fault?: Fault; onLeave: () => void }): VNode {
  const place = usePlace();
  const main = useRef<HTMLElement>(null);
  // On a narrow screen, the catalog takes the page's place.
  const [showsCatalog, setShowsCatalog] = useState(false);
  useEffect(() => {
    setShowsCatalog(false);
    document.title = `${place.parameters.get("name") ?? sentence(place.page)} · Dipper`;
  }, [place]);
  return (
    <div class="workspace" data-shows={showsCatalog ? "catalog" : "page"}>
      <header>
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <span class="brand" title={`Dipper ${account.version}`}>
          <img src="icon.svg" alt="" width={24} height={24} />
          Dipper
        </span>
        <nav aria-label="Pages" class="tabs">
          <button
            type="button"
            class="narrow"
            aria-expanded={showsCatalog}
            onClick={() => setShowsCatalog(!showsCatalog)}
          >
            Tables
          </button>
          {["query", ...Object.keys(LISTS)].map((page) => (
            <a
              key={page}
              href={link(page)}
              aria-current={page === place.page ? "page" : undefined}
              onClick={() => setShowsCatalog(false)}
            >
              {sentence(page)}
            </a>
          ))}
        </nav>
        <span class="account">
          <span class="user">{account.user}</span>
          {account.login !== "kerberos" && (
            <button type="button" class="quiet" onClick={onLeave}>
              {account.login === "none" ? "Change user" : "Log out"}
            </button>
          )}
          <ThemeSwitch />
        </span>
      </header>
      <Catalog place={place} opened={account.database} />
      <main ref={main} tabIndex={-1}>
        {fault && <Problem fault={fault} />}
        {/* It stays, so that its statement runs on while another page shows. */}
        <QueryPage account={account} place={place} />
        {place.page !== "query" && <OtherPage {...place} />}
      </main>
    </div>
  );
}

export function App(): VNode | null {
  const { account, login, fault, enter, leave } = useVisit();
  if (login) return <LoginPage login={login} onEnter={enter} />;
  if (account) return <Workspace key={account.user} account={account} fault={fault} onLeave={leave} />;
  return fault ? (
    <main class="login">
      <Problem fault={fault} />
    </main>
  ) : null;
}
