import { bytes } from "../format";
import { Facts } from "../parts/Facts";
import { Table } from "../parts/Table";
import type { About } from "../types";

/** What the pack holds. */
export function Contents({ about }: { about: About }) {
  return (
    <div class="contents">
      <section class="panel">
        <Facts facts={about.facts} />
      </section>
      <section class="panel flush">
        <Table
          label="Sections"
          rows={about.sections}
          id={(section) => section.name}
          columns={[
            { title: "Section", value: (each) => each.name, isText: true },
            {
              title: "Stored",
              value: (each) => each.stored_bytes,
              show: (each) => bytes(each.stored_bytes),
            },
            {
              title: "Decoded",
              value: (each) => each.decoded_bytes,
              show: (each) => bytes(each.decoded_bytes),
            },
          ]}
        />
      </section>
    </div>
  );
}
