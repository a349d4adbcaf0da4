/** The editor's tabs. They belong to the window, so their edits outlive a change of page or project, and a reload. */
import { isSignedIn } from "../api/client";
import { createStore, keptStore } from "../store";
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

/** Tabs with edits whose project has gone. They last until their text is saved or discarded, and are never stored. */
export const stranded = createStore<Tab[]>([]);

/** A path as the server names it: with no `.`, no doubled slash, and no `..` that can be resolved. */
export function normalPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return (path.startsWith("/") ? "/" : "") + parts.join("/") || ".";
}

export const keyOf = ({ projectId, path }: Place) => `${projectId}/${path}`;
export const tabAt = (place: Place) => tabs.get().find((tab) => keyOf(tab) === keyOf(place));

export function openTab(tab: Tab): void {
  if (!tabAt(tab)) tabs.set([...tabs.get(), tab]);
  lastShown.set(keyOf(tab));
}

export function setDraft(place: Place, draft: Tab["draft"]): void {
  tabs.set(tabs.get().map((tab) => (keyOf(tab) === keyOf(place) ? { ...tab, draft } : tab)));
}

export const unsavedIn = (some: Tab[]) =>
  some
    .filter(({ draft }) => draft)
    .map(({ path }) => path)
    .join(", ");

/** Resolves to false if the user would rather keep their edits. */
export async function mayDiscard(some: Tab[]): Promise<boolean> {
  const unsaved = unsavedIn(some);
  return !unsaved || confirm("Discard unsaved edits?", `Not saved: ${unsaved}.`, "Discard");
}

export async function closeTabs(closed: Tab[]): Promise<boolean> {
  if (!(await mayDiscard(closed))) return false;
  dropTabs(closed);
  return true;
}

export const tabsUnder = (place: Place) =>
  tabs.get().filter((tab) => `${keyOf(tab)}/`.startsWith(`${keyOf(place)}/`));

const movedTo = (tab: Tab, from: Place, to: string) => ({
  ...tab,
  path: to + tab.path.slice(from.path.length),
});

/** The tabs whose edits a move would replace with those of another. */
export const tabsInTheWay = (from: Place, to: string) =>
  tabsUnder(from).flatMap((tab) => {
    const there = tabAt(movedTo(tab, from, to));
    return tab.draft && there?.draft && there !== tab ? [there] : [];
  });

/** Open tabs follow a file or a folder to its new path, with their edits. One that has none takes those it meets. */
export function moveTabs(from: Place, to: string): void {
  const moved = tabsUnder(from);
  const wasShown = moved.find((tab) => keyOf(tab) === lastShown.get());
  function after(tab: Tab): Tab {
    const there = movedTo(tab, from, to);
    return { ...there, draft: tab.draft ?? tabAt(there)?.draft };
  }
  const taken = moved.map((tab) => keyOf(after(tab)));
  const kept = tabs.get().filter((tab) => !taken.includes(keyOf(tab)));
  tabs.set(kept.map((tab) => (moved.includes(tab) ? after(tab) : tab)));
  if (wasShown) lastShown.set(keyOf(after(wasShown)));
}

export function dropTabs(dropped: Place[]): void {
  for (const store of [tabs, stranded])
    store.set(store.get().filter((tab) => !dropped.map(keyOf).includes(keyOf(tab))));
}

export function keepTabsOf(projectIds: string[]): void {
  const gone = tabs.get().filter(({ projectId }) => !projectIds.includes(projectId));
  dropTabs(gone);
  stranded.set([...stranded.get(), ...gone.filter(({ draft }) => draft)]);
}

export const closeAllTabs = () => closeTabs([...tabs.get(), ...stranded.get()]);

window.addEventListener("beforeunload", (event) => {
  if (isSignedIn.get() && unsavedIn([...tabs.get(), ...stranded.get()])) event.preventDefault();
});
