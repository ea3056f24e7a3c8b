// The names of the faults, apart from the sandbox so that the command line can list them without loading it.
const OF_A_NODE = ["power-off", "power-on", "freeze", "thaw", "isolate", "rejoin", "restart-kubelet"] as const;
const OF_THE_HUB = ["stop-api", "start-api", "stop-s3", "start-s3"] as const;

export type NodeFault = (typeof OF_A_NODE)[number];
export type HubFault = (typeof OF_THE_HUB)[number];
export type Fault = NodeFault | HubFault;

export const FAULTS: Fault[] = [...OF_A_NODE, ...OF_THE_HUB];
