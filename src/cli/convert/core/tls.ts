// Whether the new cluster requires TLS: it does if the old one did, on its members and on its pooler.
import { some, type ClusterDraft } from "./draft.ts";
import { refusePlainText } from "./hba.ts";

/** Where only one of the two did, its own rules or parameters go on saying so. */
export function withTlsAsBefore(draft: ClusterDraft): ClusterDraft {
  const { postgres, pooler, tls } = draft;
  const { client_tls_sslmode: mode, ...parameters } = pooler?.parameters ?? {};
  const required = Array.isArray(postgres.hba) && refusePlainText(postgres.hba) && (!pooler || mode === "require");
  return {
    ...draft,
    tls: { required, ...tls },
    pooler: pooler && required ? { ...pooler, parameters: some(parameters) } : pooler,
  };
}
