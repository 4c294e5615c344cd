import { useEffect, useRef, useState } from "preact/hooks";
import { post } from "../api";
import { SEATS } from "../format";
import { useGet } from "../hooks";
import { Waiting } from "../parts/Status";
import { BoardPicker } from "./BoardPicker";
import { type Editing, type Spot, written } from "./document";
import { canUndo, remember, undone } from "./history";
import { Preview } from "./Preview";
import { RangePainter } from "./RangePainter";
import { Sizes } from "./Sizes";
import { SpotFiles } from "./SpotFiles";
import { Stakes } from "./Stakes";

export function SpotPage() {
  const draft = useGet<Spot>("spot/draft");
  return draft.data ? <Editor draft={draft.data} /> : <Waiting on={draft} />;
}

function Editor({ draft }: { draft: Spot }) {
  const [spot, setSpot] = useState(draft);
  const kept = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    // In turn, so that the last edit is the one that stays. The preview reports any failure.
    kept.current = kept.current.then(() => post("spot/draft", { spot })).catch(() => {});
  }, [spot]);
  const editing: Editing = {
    spot,
    edit: (changes) =>
      setSpot((old) => {
        remember(old, Object.keys(changes).at(-1));
        return Object.entries(changes).reduce((at, each) => written(at, ...each), old);
      }),
  };
  const open = (other: Spot) => {
    remember(spot);
    setSpot(other);
  };
  return (
    <main class="page spot">
      <div class="summary">
        <button
          type="button"
          class="chip"
          disabled={!canUndo()}
          onClick={() => setSpot(undone() ?? spot)}
        >
          Undo
        </button>
      </div>
      <div class="form-area">
        <BoardPicker {...editing} />
        <Stakes {...editing} />
        {SEATS.map((seat) => (
          <RangePainter key={seat} seat={seat} {...editing} />
        ))}
        <Sizes {...editing} />
      </div>
      <aside class="sheet">
        <Preview spot={spot} />
        <SpotFiles spot={spot} onOpen={open} />
      </aside>
    </main>
  );
}
