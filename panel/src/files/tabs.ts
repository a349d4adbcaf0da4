/** The editor's tabs. They belong to the window, so their edits outlive a change of page or project, and a reload. */
import { keptStore } from "../store";
import { confirm } from "../ui/dialogs";

export interface Place {
  projectId: string;
  path: string;
}

export interface Tab extends Place {
  /** Unsaved text, and the version of the file that it began from: null for a file that is not there. */
  draft?: { text: string; version: string | null };
}

export const tabs = keptStore<Tab[]>("sessionStorage", "tabs", []);
export const lastShown = keptStore<string>("sessionStorage", "tab", "");

export const keyOf = ({ projectId, path }: Place) => `${projectId}/${path}`;
export const tabAt = (place: Place) => tabs.get().find((tab) => keyOf(tab) === keyOf(place));

export function openTab(tab: Tab): void {
  if (!tabAt(tab)) tabs.set([...tabs.get(), tab]);
  lastShown.set(keyOf(tab));
}

export function setDraft(place: Place, draft: Tab["draft"]): void {
  tabs.set(tabs.get().map((tab) => (keyOf(tab) === keyOf(place) ? { ...tab, draft } : tab)));
}

/** Resolves to false if the user would rather keep their edits. */
export async function closeTabs(closed: Tab[]): Promise<boolean> {
  const unsaved = closed.filter(({ draft }) => draft).map(({ path }) => path);
  if (
    unsaved.length &&
    !(await confirm("Discard unsaved edits?", `Not saved: ${unsaved.join(", ")}.`, "Discard"))
  )
    return false;
  tabs.set(tabs.get().filter((tab) => !closed.map(keyOf).includes(keyOf(tab))));
  return true;
}

export const closeAllTabs = () => closeTabs(tabs.get());

window.addEventListener("beforeunload", (event) => {
  if (tabs.get().some(({ draft }) => draft)) event.preventDefault();
});
