import { keptStore } from "../store";

export const theme = keptStore<"system" | "light" | "dark">("localStorage", "theme", "system");

function apply() {
  document.documentElement.dataset.theme = theme.get();
}

apply();
theme.subscribe(apply);
