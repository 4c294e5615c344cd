import { useLayoutEffect } from "preact/hooks";
import { useStored } from "./hooks";
import { link } from "./route";
import { useSolves } from "./solves/solves";

const KEYS = [
  ["← →", "back, and forward along the line"],
  ["↑ ↓", "another action or card in place of the last"],
  ["1 – 9", "take that action"],
  ["K then h", "deal that card"],
  ["Home", "the root"],
  ["S E Q R", "strategy, EV, equity, realisation"],
  ["P", "the other player's range"],
  ["Esc", "unpin the hand, and drop filters"],
];

export function Header({ page }: { page: string }) {
  const { all } = useSolves();
  const tab = (name: string, label: string) => (
    <a href={link({ page: name })} aria-current={page === name ? "page" : undefined}>
      {label}
      {name === "solve" && all.some((solve) => solve.stage) && <i class="spinner" />}
    </a>
  );
  return (
    <header class="top">
      <b class="brand">cfrc</b>
      <nav>
        {tab("files", "Files")}
        {tab("spot", "Make a spot")}
        {all.length > 0 && tab("solve", "Solves")}
      </nav>

      <button type="button" class="quiet" popovertarget="keys">
        Keys
      </button>
      <dl id="keys" popover="auto" class="facts">
        {KEYS.map(([keys, effect]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{effect}</dd>
          </div>
        ))}
      </dl>
      <ThemeButton />
    </header>
  );
}

function ThemeButton() {
  const [theme, setTheme] = useStored("theme", "");
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  return (
    <button type="button" class="quiet" onClick={() => setTheme(isDark ? "light" : "dark")}>
      {isDark ? "Light" : "Dark"}
    </button>
  );
}
