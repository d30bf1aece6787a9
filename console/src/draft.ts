/** The text in this tab's editor, which a reload keeps and only its writer gets back. */
import { link } from "./place";

export const draft = (): string => sessionStorage.getItem("draft") ?? "";

export function saveDraft(text: string): void {
  sessionStorage.setItem("draft", text);
}

/** The address can hold a statement or a search too. */
export function forgetDraft(): void {
  sessionStorage.removeItem("draft");
  sessionStorage.removeItem("writer");
  history.replaceState(null, "", link("query"));
}

/** Call it before a user's pages are shown. */
export function handDraftTo(user: string): void {
  if ((sessionStorage.getItem("writer") ?? user) !== user) forgetDraft();
  sessionStorage.setItem("writer", user);
}
