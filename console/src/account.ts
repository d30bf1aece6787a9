/** Who is logged in. All of a browser's tabs share one cookie, so they tell each other when that changes. */
import { useEffect, useState } from "preact/hooks";
import { type Account, Failure, type Fault, faultOf, get, LOGGED_OUT, logOut } from "./api";
import { forgetDraft, handDraftTo } from "./draft";
import { useWindowEvent } from "./hooks";

const CHECK_MILLISECONDS = 3000;
const tabs = new BroadcastChannel("login");

interface Visit {
  account?: Account;
  /** Set while the login page shows. */
  login?: Account["login"];
  fault?: Fault;
  enter: (account: Account) => void;
  leave: () => void;
}

export function useVisit(): Visit {
  const [account, setAccount] = useState<Account>();
  const [login, setLogin] = useState<Account["login"]>();
  const [fault, setFault] = useState<Fault>();
  const show = (known: Account): void => {
    handDraftTo(known.user);
    setAccount(known);
    setLogin(undefined);
    setFault(undefined);
  };
  const clear = (): void => {
    forgetDraft();
    setLogin(account?.login ?? login);
    setFault(undefined);
  };

  useWindowEvent(LOGGED_OUT, () => setLogin((known) => known ?? account?.login));
  useEffect(() => {
    get<Account>("session").then(show, (error: unknown) => {
      error instanceof Failure && error.needsPassword ? setLogin("password") : setFault(faultOf(error));
    });
  }, []);
  useEffect(() => {
    tabs.onmessage = ({ data }: MessageEvent<Account | null>) => {
      if (data === null) clear();
      else if (login || data.user !== account?.user) show(data);
    };
    if (login || account?.login !== "password") return;
    // A changed password ends the login, and the page must not go on showing its rows.
    const timer = setInterval(() => document.hidden || get("session").catch(() => {}), CHECK_MILLISECONDS);
    return () => clearInterval(timer);
  }, [account, login]);

  const enter = (known: Account): void => {
    show(known);
    tabs.postMessage(known);
  };
  const leave = async (): Promise<void> => {
    try {
      await logOut();
    } catch (error) {
      if (!(error instanceof Failure && error.needsPassword)) {
        const { message, hint } = faultOf(error);
        return setFault({ message: `you are still logged in, because ${message}`, hint });
      }
    }
    clear();
    tabs.postMessage(null);
  };
  return { account, login, fault, enter, leave };
}
