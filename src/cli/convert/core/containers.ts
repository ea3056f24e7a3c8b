// The user's own containers, and what they mount.
import { paths, ports } from "../../../wire/pod.ts";
import { some, type Container, type Mount } from "./draft.ts";
import type { Field } from "./field.ts";
import { copyEntry, listed } from "./pod-spec.ts";

export const POSTGRES = "postgres";

const TAKEN_PORTS: number[] = [ports.postgres, ports.peers, ports.probes];

/** Howdah's volumes that stand for the old operator's. */
export const DATA_VOLUME = "howdah-data";
export const SOCKET_VOLUME = "howdah-run";

/** Gives the new name of a volume of the old pod, if it has one. */
export type VolumeNames = (name: string) => string | undefined;

/** The `postgres` container's part of a template, if there is anything to say. */
export function postgresContainer(fields: Partial<Container>): Container[] {
  return some(fields) ? [{ name: POSTGRES, ...some(fields) }] : [];
}

export function isHowdahsPath(path: string): boolean {
  const own = [paths.toolkit, paths.volume, paths.walVolume, paths.run, "/run/postgresql", "/tmp", "/dev/shm"];
  return own.includes(path.replace(/\/+$/, ""));
}

export function mounts(list: Field, volumeName: VolumeNames): Mount[] {
  return list.items().flatMap((item) => {
    const mount = copyEntry<Mount>("containers.volumeMounts", item);
    if (!mount?.name || !mount.mountPath) return item.unsupported("It needs a name and a mountPath. Correct it.") ?? [];
    const name = volumeName(mount.name);
    if (!name) return item.unsupported("The volume is one of the old operator's. Add your own to podTemplate.") ?? [];
    if (name === DATA_VOLUME) item.changed(`It mounts ${name}, where the data directory is pgdata. Check your paths.`);
    if (name === SOCKET_VOLUME) item.changed(`It mounts ${name}, which has the socket and also the member's TLS key.`);
    return [{ ...mount, name }];
  });
}

export function userContainers(list: Field, volumeName: VolumeNames): Container[] {
  return list.items().flatMap((item) => {
    const copied = copyEntry<Container>("containers", item, ["volumeMounts"]);
    if (!copied?.name || !copied.image) return item.unsupported("It needs a name and an image. Correct it.") ?? [];
    if (copied.name === POSTGRES) return item.unsupported("Howdah's own container has this name. Rename it.") ?? [];
    item.remark("check", "It runs as the pod's user, which is not root, and finds PostgreSQL at localhost:5432.");
    return [withPorts({ ...copied, volumeMounts: some(mounts(item.at("volumeMounts"), volumeName)) }, item)];
  });
}

/** The containers of a pod share its ports. */
function withPorts(container: Container, field: Field): Container {
  const isExporter = /postgres(ql)?[-_]exporter/.test(container.image ?? "");
  if (isExporter) field.remark("check", "Howdah serves postgres_exporter's metrics itself. You may not need this.");
  // The agent gives way only to a container that declares the port.
  if (isExporter && !container.ports) return { ...container, ports: [{ containerPort: ports.metrics }] };
  const taken = listed(container.ports).find(({ containerPort }) => TAKEN_PORTS.includes(containerPort));
  if (taken) field.remark("check", `Howdah listens at port ${taken.containerPort}. Move this container to another.`);
  return container;
}
