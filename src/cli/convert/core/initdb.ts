// How the data is first created.
import { some, type Initdb, type Strings } from "./draft.ts";
import type { Field } from "./field.ts";

export interface InitdbFields {
  encoding: Field;
  locale: Field;
  collate: Field;
  ctype: Field;
  provider: Field;
  /** The locale for a provider other than libc. */
  providerLocales: Field[];
  checksums: Field;
}

/** What the old operator gives to initdb, for an option that the manifest leaves out. */
export type UsualLocale = { locale: string } | { collate: string };

const isLibc = (provider: Field): boolean => (provider.peek() ?? "libc").toLowerCase() === "libc";

export function initdb(fields: InitdbFields, usual: UsualLocale): Initdb {
  const { encoding, locale, collate, ctype, provider, providerLocales, checksums } = fields;
  const locales = [...providerLocales, collate, locale, ctype].filter((field) => field.text() !== undefined);
  // The one that sorts text matters most, because indexes depend on it.
  const sorting = [
    ...providerLocales.map((field) => field.text()),
    isLibc(provider) ? (collate.text() ?? ("collate" in usual ? usual.collate : undefined)) : undefined,
    locale.text(),
    "locale" in usual ? usual.locale : usual.collate,
  ];
  const chosen = sorting.find((name) => name !== undefined);
  for (const field of locales.filter((other) => other.text() !== chosen)) {
    field.unsupported(`Howdah takes one locale for every purpose, and it is ${chosen}. Check that this will do.`);
  }
  return some({
    encoding: encoding.text(),
    locale: chosen,
    localeProvider: provider.choice({ libc: "libc", icu: "icu", builtin: "builtin" }),
    dataChecksums: checksums.variable() ?? checksums.flag(),
  });
}

/** initdb writes these into postgresql.conf, which Howdah replaces. `money` is stored in the unit of the first. */
export function formatsOf(locale: string | undefined, provider: Field): Strings {
  if (locale === undefined || !isLibc(provider) || /^(C|POSIX)\b/.test(locale)) return {};
  return { lc_monetary: locale, lc_numeric: locale, lc_time: locale };
}

/** From a map whose keys are the long options of `initdb`. */
export function initdbFromOptions(options: Field, usual: UsualLocale): Initdb {
  for (const [name, option] of options.entries()) {
    if (name.startsWith("auth")) option.omitted("It shapes only a pg_hba.conf that Howdah replaces.");
  }
  const fields = {
    encoding: options.at("encoding"),
    locale: options.at("locale"),
    collate: options.at("lc-collate"),
    ctype: options.at("lc-ctype"),
    provider: options.at("locale-provider"),
    providerLocales: [options.at("icu-locale"), options.at("builtin-locale")],
    checksums: options.at("data-checksums"),
  };
  return initdb(fields, usual);
}
