import { useState } from "preact/hooks";
import { url } from "../api";
import { capital, words } from "../format";
import { useHome } from "../home";
import { useGet } from "../hooks";
import { Field } from "../parts/Field";
import { Form } from "../parts/Form";
import { Waiting, Warnings } from "../parts/Status";
import { change, changed, go, link, route } from "../route";
import type { BoardRow, BoardsReport } from "../types";
import { BoardsChart } from "./BoardsChart";
import { actionLabel, BoardsTable, inTableOrder } from "./BoardsTable";

/** One line over a folder of boards. */
export function BoardsPage() {
  const { textures, folder: root } = useHome();
  const [folder, line] = [route().get("folder") ?? "", route().get("line") ?? ""];
  const group = route().get("group");
  const loaded = useGet<BoardsReport>(url("boards", { folder, line, group }));
  const report = loaded.busy ? undefined : loaded.data;
  const all = loaded.data?.rows ?? [];
  const fits = (row: BoardRow) =>
    textures.every((kind) => [null, row.textures[kind]].includes(route().get(kind)));
  const rows = group ? (report?.groups ?? []) : all.filter(fits);
  const onPick = (row: BoardRow) => {
    const game = [folder, row.file].filter(Boolean).join("/");
    if (group) change({ group: null, [group]: row.board });
    else go(link({ page: "game", game, line }));
  };
  const name = (row: BoardRow) => row.board;
  const select = (key: string, label: string, none: string, options: string[]) => (
    <label key={key} class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        disabled={Boolean(group) && key !== "group"}
        value={route().get(key) ?? ""}
        onChange={(event) => change({ [key]: event.currentTarget.value || null })}
      >
        <option value="">{none}</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
  return (
    <main class="page">
      <div class="summary">
        <b>{folder || root}</b>
        {report && (
          <span>
            {group ? all.length : `${rows.length} of ${all.length}`} boards, EVs in {report.unit}
          </span>
        )}
      </div>
      <div class="row form wrap filters">
        <LineForm key={line} line={line} actions={report?.actions ?? []} />
        <span class="push" />
        {textures.map((kind) =>
          select(kind, capital(kind), "any", [
            ...new Set(all.flatMap((row) => row.textures[kind] ?? [])),
          ]),
        )}
        {select("group", "Group by", "nothing", textures)}
      </div>
      <Warnings texts={loaded.warnings} />
      {!report ? (
        <Waiting on={loaded} doing="Reading every board…">
          {line ? <a href={changed({ line: null })}>Go to the root</a> : undefined}
        </Waiting>
      ) : rows.length ? (
        <div class="report plain">
          <BoardsChart {...{ report, name, onPick }} rows={inTableOrder(report, rows)} />
          <BoardsTable {...{ report, rows, name, onPick }} />
        </div>
      ) : (
        <p class="state">
          No board has all of these textures.
          <a href={link({ page: "boards", folder, line })}>Drop the filters</a>
        </p>
      )}
    </main>
  );
}

function LineForm({ line, actions }: { line: string; actions: string[] }) {
  const [typed, setTyped] = useState(line);
  const to = (parts: string[]) => changed({ line: parts.join(" ") || null });
  return (
    <Form onSubmit={() => go(to(words(typed)))}>
      <Field label="Line" hint="the root" value={typed} onChange={setTyped} />
      {line && (
        <a class="button" href={to(words(line).slice(0, -1))}>
          ← Back
        </a>
      )}
      {actions.map((action) => (
        <a key={action} class="button" href={to([...words(line), action])}>
          {actionLabel(action, actions)}
        </a>
      ))}
    </Form>
  );
}
