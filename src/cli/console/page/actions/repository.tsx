import type { ReactNode } from "react";
import type { ClusterView } from "../../../model/console.ts";
import { plural } from "../format.ts";
import { Empty } from "../parts/marks.tsx";
import { Choice } from "./fields.tsx";

export function NeedsRepository(): ReactNode {
  return (
    <Empty title="This cluster has no repository">
      <p>
        Edit it, and add one to <code>spec.backups.repositories</code>.
      </p>
    </Empty>
  );
}

export function RepositoryChoice({
  view,
  ...bound
}: {
  view: ClusterView;
  value: string;
  set: (name: string) => void;
}): ReactNode {
  const options = view.repositories.map(({ name, backupCount = 0 }): [string, string, string] => [
    name,
    name,
    plural(backupCount, "backup"),
  ]);
  return options.length > 1 && <Choice label="Repository" options={options} {...bound} />;
}
