import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Account, type Fault, faultOf, logIn } from "../api";
import { Problem } from "../parts/states";

export function LoginPage({ login, onEnter }: { login: Account["login"]; onEnter: (account: Account) => void }): VNode {
  const [fault, setFault] = useState<Fault>();
  const name = useRef<HTMLInputElement>(null);
  const password = useRef<HTMLInputElement>(null);
  // A plain effect runs after the form shows, and could take the focus from a password that is being typed.
  useLayoutEffect(() => name.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    logIn(name.current?.value.trim() ?? "", password.current?.value ?? "").then(onEnter, (error: unknown) =>
      setFault(faultOf(error)),
    );
  };
  return (
    <main class="login">
      <h1 class="brand">
        <img src="icon.svg" alt="" width={36} height={36} />
        Dipper
      </h1>
      {login === "kerberos" ? (
        <p>This server needs a Kerberos ticket. Run kinit, let this browser send tickets to this host, and reload.</p>
      ) : (
        <form onSubmit={submit}>
          <label>
            User
            <input ref={name} required autocomplete="username" autocapitalize="off" />
          </label>
          {login === "none" ? (
            <p class="faint">This server asks for no password, so any name will do.</p>
          ) : (
            <label>
              Password
              <input ref={password} type="password" required autocomplete="current-password" />
            </label>
          )}
          {fault && <Problem fault={fault} />}
          <button type="submit" class="primary">
            Log in
          </button>
        </form>
      )}
    </main>
  );
}
