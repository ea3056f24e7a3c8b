// What the operator relies on in the pod that the installation gives it.

export const OPERATOR_NAME = "howdah-operator";
export const OPERATOR_NAMESPACE = "howdah-system";

/** The names of the operator's environment variables. */
export const operatorEnvironment = {
  /** Its own image, which is also the toolkit. */
  image: "HOWDAH_IMAGE",
  /** The default PostgreSQL image, with `{major}` for the version. */
  postgresImage: "HOWDAH_POSTGRES_IMAGE",
  namespace: "HOWDAH_NAMESPACE",
  podName: "HOWDAH_POD_NAME",
} as const;

export const MAJOR_PLACEHOLDER = "{major}";
export const DEFAULT_POSTGRES_IMAGE = `postgres:${MAJOR_PLACEHOLDER}`;

export const operatorProbes = { port: 8081, live: "/live", ready: "/ready" } as const;
