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

/** Where crane falls back to HTTP unasked: https://pkg.go.dev/github.com/google/go-containerregistry/pkg/name#Registry.Scheme */
const TRIED_WITHOUT_TLS = [/^(10\.\d+|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d+){2}$/, /127\.0\.0\.1|::1|\.localhost$/];

export function isTriedWithoutTls(reference: string): boolean {
  const host = REFERENCE.exec(reference)?.[2] ?? "";
  return TRIED_WITHOUT_TLS.some((pattern) => pattern.test(host));
}
