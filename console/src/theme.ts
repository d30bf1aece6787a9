/** Light or dark: the system's choice, until the user makes one. */

/** Is dispatched on the window. */
export const THEME_CHANGED = "theme-changed";

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = (): boolean => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";

function apply(): void {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  dispatchEvent(new Event(THEME_CHANGED));
}

export function startTheme(): void {
  system.addEventListener("change", apply);
  apply();
}

export function switchTheme(): void {
  localStorage.setItem("theme", isDark() ? "light" : "dark");
  apply();
}

/** For a canvas, which cannot read a style sheet. */
export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);
