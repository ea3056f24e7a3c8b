import { some, type ClusterDraft, type Query } from "../core/draft.ts";
import { Field } from "../core/field.ts";
import { keyReference } from "../core/metadata.ts";
import type { Context } from "../core/source.ts";
import { readDocuments } from "../../../api/documents.ts";

const RELABEL = "Howdah's PodMonitor has no relabelling. Write your own, for the port named metrics.";

export function monitoring(field: Field, context: Context): ClusterDraft["monitoring"] {
  field.leave({
    disableDefaultQueries: ["Howdah always serves its own metrics.", false],
    customQueriesSecret: "Write the queries into monitoring.queries.",
    podMonitorMetricRelabelings: RELABEL,
    podMonitorRelabelings: RELABEL,
    metricsQueriesTTL: "Howdah paces custom queries itself.",
    tls: ["Metrics are served over plain HTTP.", { enabled: false }],
  });
  const enabled = field.at("enablePodMonitor");
  const podMonitor = enabled.flag() ? {} : undefined;
  if (podMonitor) enabled.changed("Metrics are named as postgres_exporter names them, not cnpg_*. Change your alerts.");
  const queries = field
    .at("customQueriesConfigMap")
    .items()
    .flatMap((item) => queriesIn(item, context));
  return some({ podMonitor, queries: some([...new Map(queries.map((query) => [query.name, query])).values()]) });
}

function queriesIn(item: Field, { input, object }: Context): Query[] {
  if (item.at("name").is("cnpg-default-monitoring"))
    return item.omitted("Howdah has default metrics of its own.") ?? [];
  const reference = keyReference(item);
  const configMap = reference && input.find("ConfigMap", reference.name, object, "");
  const text = reference && configMap?.root.at("data").key(reference.key).peek();
  if (!reference || text === undefined) {
    const missing = `ConfigMap ${reference?.name} with the key ${reference?.key} is not in the input`;
    return item.unsupported(`${missing}, so its queries are left out. Add its file and convert again.`) ?? [];
  }

  const place = `ConfigMap ${reference.name}, key ${reference.key}`;
  const file = new Field(readDocuments(Buffer.from(text), place)[0]?.value);
  const queries = file.entries().flatMap(([name, entry]) => queryOf(name, entry));
  for (const { verdict, path, message } of file.account().filter((entry) => entry.verdict !== "mapped")) {
    item.remark(verdict, `${place}, ${path}: ${message}`);
  }
  item.remark("changed", "Its queries are copied into monitoring.queries. Their metrics lose the prefix cnpg_.");
  return queries;
}

function queryOf(title: string, entry: Field): Query[] {
  const sql = entry.at("query").text();
  if (!sql) return entry.unsupported("It has no query.") ?? [];
  const everywhere = "Every member runs a query at each scrape. Put the condition into its SQL.";
  entry.leave({
    primary: [everywhere, false],
    master: [everywhere, false],
    cache_seconds: everywhere,
    runonserver: everywhere,
    predicate_query: everywhere,
  });
  const [database, ...others] = entry.at("target_databases").texts();
  const isPattern = database?.includes("*");
  if (others.length > 0 || isPattern)
    entry.at("target_databases").unsupported("A query runs in one database. Add one for each.");

  const columns = entry
    .at("metrics")
    .items()
    .flatMap((metric) => metric.entries());
  for (const [, column] of columns) {
    column.at("description").omitted("Howdah writes the help text.");
    if (!/^(LABEL|GAUGE|COUNTER)$/.test(column.at("usage").text() ?? "")) {
      column.unsupported("Each column is a label or a number. Change the query to suit.");
    }
  }
  const labels = columns.filter(([, column]) => column.at("usage").is("LABEL")).map(([name]) => name);
  return [
    { name: entry.at("name").text() ?? title, database: isPattern ? undefined : database, sql, labels: some(labels) },
  ];
}
