import { useLayoutEffect } from "preact/hooks";
import { BoardsPage } from "./boards/BoardsPage";
import { FilesPage } from "./FilesPage";
import { GamePage } from "./GamePage";
import { Header } from "./Header";
import { HomeContext } from "./home";
import { useGet } from "./hooks";
import { Waiting } from "./parts/Status";
import { go, link, useRoute } from "./route";
import { SolvePage } from "./solves/SolvePage";
import { SolvesContext, usePolledSolves } from "./solves/solves";
import { SpotPage } from "./spot/SpotPage";
import type { Home } from "./types";

export function App() {
  const address = useRoute();
  const page = address.get("page");
  const title = ["line", "game", "folder"].flatMap((part) => address.get(part) || []);
  document.title = [...title, "cfrc"].join(" · ");
  const home = useGet<Home>("home");
  const solves = usePolledSolves();
  useLayoutEffect(() => {
    if (!page && home.data) go(link(home.data.start), true);
  }, [page, home.data]);
  if (!home.data || !page) return <Waiting on={home} />;
  return (
    <HomeContext.Provider value={home.data}>
      <SolvesContext.Provider value={solves}>
        <Header page={page} />
        <Page name={page} />
      </SolvesContext.Provider>
    </HomeContext.Provider>
  );
}

function Page({ name }: { name: string }) {
  if (name === "game") return <GamePage />;
  if (name === "spot") return <SpotPage />;
  if (name === "solve") return <SolvePage />;
  return name === "boards" ? <BoardsPage /> : <FilesPage />;
}
