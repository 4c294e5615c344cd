import { post, request, url } from "./api";
import { bytes } from "./format";
import { useHome } from "./home";
import { useGet, useTask } from "./hooks";
import { Problem, Waiting } from "./parts/Status";
import { Table } from "./parts/Table";
import { go, link, route } from "./route";
import type { Spot } from "./spot/document";
import { remember } from "./spot/history";
import type { Entry } from "./types";

const KINDS = { pack: "Pack", spot: "Spot file", folder: "Folder" };

async function openSpot(name: string) {
  const { result: replaced } = await request<Spot>("spot/draft");
  await post("spot/open", { name });
  remember(replaced);
  go(link({ page: "spot" }));
}

export function FilesPage() {
  const folder = route().get("folder") ?? "";
  const files = useGet<Entry[]>(url("files", { folder }));
  const opening = useTask();
  const parts = [useHome().folder || "/", ...folder.split("/").filter(Boolean)];
  const open = ({ kind, path }: Entry) => {
    if (kind === "pack") go(link({ page: "game", game: path }));
    else if (kind === "folder") go(link({ page: "files", folder: path }));
    else opening.run(() => openSpot(path));
  };
  const packs = files.data?.filter((entry) => entry.kind === "pack") ?? [];
  return (
    <main class="page narrow">
      <div class="row">
        <h1>
          {parts.map((part, at) => (
            <span key={parts.slice(0, at + 1).join("/")}>
              {at > 0 && " / "}
              <a href={link({ page: "files", folder: parts.slice(1, at + 1).join("/") })}>{part}</a>
            </span>
          ))}
        </h1>
        {packs.length > 1 && (
          <a class="button push" href={link({ page: "boards", folder })}>
            Report over these boards
          </a>
        )}
      </div>
      <Problem error={opening.error} />
      {!files.data ? (
        <Waiting on={files} />
      ) : files.data.length ? (
        <section class="panel flush">
          <Table
            label="Files"
            rows={files.data}
            id={(entry) => entry.path}
            onPick={open}
            columns={[
              { title: "Name", value: (entry) => entry.name, isText: true },
              { title: "Kind", value: (entry) => KINDS[entry.kind], isText: true },
              {
                title: "Size",
                value: (entry) => (entry.kind === "folder" ? null : entry.bytes),
                show: (entry) => entry.kind !== "folder" && bytes(entry.bytes),
              },
            ]}
          />
        </section>
      ) : (
        <p class="state">
          This folder has no packs or spot files. <a href={link({ page: "spot" })}>Make a spot</a>
        </p>
      )}
    </main>
  );
}
