import { useLayoutEffect, useState, type ReactNode } from "react";

const KEY = "howdah.theme";

export function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem(KEY) ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(KEY, theme);
  }, [theme]);
  return (
    <select className="quiet" aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
