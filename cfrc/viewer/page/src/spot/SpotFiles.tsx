import { useState } from "preact/hooks";
import { post, request } from "../api";
import { useTask } from "../hooks";
import { SaveForm } from "../parts/SaveForm";
import { Problem, Warnings } from "../parts/Status";
import { asText, type Spot } from "./document";

const DIALECTS = {
  toml: "a spot file",
  pio: "PioSOLVER's tree text",
  texassolver: "TexasSolver's",
};

/** Tools on Windows write UTF-16. */
async function textOf(file: File): Promise<string> {
  const data = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder({ 255: "utf-16le", 254: "utf-16be" }[data[0] ?? 0]).decode(data);
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Spot files in and out, and other solvers' trees in. */
export function SpotFiles({ spot, onOpen }: { spot: Spot; onOpen: (spot: Spot) => void }) {
  const [pasted, setPasted] = useState<string | null>(null);
  const [dialect, setDialect] = useState("pio");
  const [warnings, setWarnings] = useState<string[]>([]);
  const task = useTask();
  const name = asText(spot.board).replaceAll(" ", "") || "preflop";
  const asFile = () => post<string>("spot/text", { spot });
  const take = async (text: string, from: string) => {
    const answer = await request<Spot>("spot/read", { text, dialect: from });
    onOpen(answer.result);
    setWarnings(answer.warnings);
    setPasted(null);
  };
  const open = async (input: HTMLInputElement) => {
    const [file] = input.files ?? [];
    if (!file) return;
    const text = await textOf(file);
    input.value = "";
    await take(text, /\.toml$/i.test(file.name) ? "toml" : dialect);
  };
  const paste = (text: string, from: string) => {
    setPasted(text);
    setDialect(from);
  };
  return (
    <section class="panel sheet">
      <div class="row tight">
        <label class="button">
          Open…
          <input
            type="file"
            class="unseen"
            aria-label="Open a file"
            onChange={({ currentTarget }) => task.run(() => open(currentTarget))}
          />
        </label>
        <button type="button" onClick={() => paste("", "pio")}>
          Import…
        </button>
        <button type="button" onClick={() => task.run(async () => paste(await asFile(), "toml"))}>
          As text
        </button>
        <button
          type="button"
          onClick={() => task.run(async () => download(`${name}.toml`, await asFile()))}
        >
          Download
        </button>
      </div>
      {pasted !== null && (
        <>
          <textarea
            aria-label="Text to import"
            rows={8}
            spellcheck={false}
            placeholder="In PioViewer, copy the tree to the clipboard, and paste it here."
            value={pasted}
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
          <div class="row">
            <select
              aria-label="Format"
              value={dialect}
              onChange={(event) => setDialect(event.currentTarget.value)}
            >
              {Object.entries(DIALECTS).map(([key, label]) => (
                <option key={key} value={key}>
                  {label}
                </option>
              ))}
            </select>
            <button
              type="button"
              class="primary"
              onClick={() => task.run(() => take(pasted, dialect))}
            >
              Use it
            </button>
            <button type="button" class="quiet" onClick={() => setPasted(null)}>
              Cancel
            </button>
          </div>
        </>
      )}
      <Problem error={task.error} />
      <Warnings texts={warnings} />
      <SaveForm path="spot/save" body={{ spot }} suggestion={name} suffix=".toml" />
    </section>
  );
}
