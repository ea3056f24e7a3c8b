/** The grammar of https://pkg.go.dev/github.com/distribution/reference, with a tag and no digest. */
const HOST = /([a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(:\d+)?/.source;
const COMPONENT = /[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*/.source;
const REFERENCE = new RegExp(`^(?:(${HOST})/)?${COMPONENT}(/${COMPONENT})*:\\w[\\w.-]{0,127}$`);

/** An archive is written with no tool that would check its name. */
export function checkReference(text: string): void {
  const match = REFERENCE.exec(text);
  if (!match || !URL.canParse(`https://${match[1] ?? "localhost"}`)) {
    throw new Error(`"${text}" is not an image name with a tag. Give one such as registry.example/howdah:1.0.`);
  }
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
/** Where crane falls back to HTTP unasked: https://pkg.go.dev/github.com/google/go-containerregistry/pkg/name#Registry.Scheme */
const TRIED_WITHOUT_TLS = [/^(10\.\d+|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d+){2}$/, /127\.0\.0\.1|::1|\.localhost$/];

/** No option keeps crane from that fallback, so it is given no registry to which a login could go in clear text. */
export function requireTls(reference: string): void {
  const host = REFERENCE.exec(reference)?.[2] ?? "";
  if (LOOPBACK.test(host) || !TRIED_WITHOUT_TLS.some((pattern) => pattern.test(host))) return;
  throw new Error(
    `A push to ${host} could send your login without TLS. Name the registry by a host name in DNS, or add --plain-http.`,
  );
}
