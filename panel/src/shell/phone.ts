import { useSyncExternalStore } from "react";

const phone = matchMedia("(width <= 800px)");

function onResize(listener: () => void) {
  phone.addEventListener("change", listener);
  return () => phone.removeEventListener("change", listener);
}

export const useIsPhone = () => useSyncExternalStore(onResize, () => phone.matches);
