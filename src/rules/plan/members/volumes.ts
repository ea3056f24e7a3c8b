import type { ClusterSpec } from "../../../api/cluster.ts";
import type { Member } from "./members.ts";

export const volumeMisfit = (_: ClusterSpec, { misfit }: Member): string | undefined => misfit;
