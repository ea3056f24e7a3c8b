// Image names, read as Docker and Kubernetes read them: https://pkg.go.dev/github.com/distribution/reference

export const DOCKER_HUB = "docker.io";

export interface Reference {
  /** A host, perhaps with a port. */
  registry: string;
  repository: string;
  tag: string;
}

const HOST = /^([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:\d+)?$/;
const COMPONENT = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;

export function parseReference(text: string): Reference {
  const [, name = "", tag = ""] = /^(.+):(\w[\w.-]{0,127})$/.exec(text) ?? [];
  const [first = "", ...rest] = name.split("/");
  const namesHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const [registry, path] = namesHost ? [canonicalRegistry(first), rest] : [DOCKER_HUB, [first, ...rest]];
  if (!HOST.test(registry) || !URL.canParse(`https://${registry}`) || !path.every((each) => COMPONENT.test(each))) {
    throw new Error(`"${text}" is not an image name with a tag. Give one such as registry.example/howdah:1.0.`);
  }
  const isOfficial = registry === DOCKER_HUB && path.length === 1;
  return { registry, repository: [...(isOfficial ? ["library"] : []), ...path].join("/"), tag };
}

/** Docker Hub goes by three names. */
export function canonicalRegistry(host: string): string {
  return [`index.${DOCKER_HUB}`, `registry-1.${DOCKER_HUB}`].includes(host) ? DOCKER_HUB : host;
}

export const apiHost = (registry: string): string => (registry === DOCKER_HUB ? `registry-1.${DOCKER_HUB}` : registry);

export const isLoopback = (registry: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(registry);
