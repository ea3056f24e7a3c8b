// The address, the clock and the keyboard, as hooks.
import { useEffect, useState, useSyncExternalStore } from "react";

function onHashChange(notify: () => void): () => void {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

/** `#/sales/shop/logs` is the namespace, the cluster and the tab. */
export function useRoute(): string[] {
  return useSyncExternalStore(onHashChange, () => location.hash)
    .split("/")
    .slice(1)
    .filter(Boolean);
}

export const hrefOf = (...route: string[]): string => `#/${route.filter(Boolean).join("/")}`;

export function useNow(everyMs = 1000): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** A key that works anywhere but in a field or a dialog. */
export function useKey(key: string, act: () => void): void {
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      if (event.key !== key || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Howdah`), [title]);
}
