// Times are in UTC throughout, as they are in the objects and the logs.
import { formatDuration } from "../../../api/duration.ts";
import type { ClusterSummary } from "../../model/cluster.ts";
import { inWords } from "../../model/timeline.ts";

export const amount = (value: number): string =>
  value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export { plural } from "../../model/plural.ts";
export { size as bytes } from "../../model/progress.ts";

/** A message may begin with a name, which must stay as it is spelt. */
export const capitalized = (text: string): string =>
  text.replace(
    /^(an?|the|its?|there|no|new|image|toolkit|backups|pod|extension|repository|role|database|tablespace|waiting|every) /,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );

/** In its largest unit only, so that a table of them keeps still. */
export const ago = (time: string, now: number): string =>
  `${/^\d+\D/.exec(formatDuration(now - Date.parse(time)))?.[0] ?? "0s"} ago`;

export const dateTime = (time: string | number): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** The date is left out if it is today's. */
export function clock(time: string | number, now: number): string {
  const [day = "", hour = ""] = dateTime(time).split(" ");
  return dateTime(now).startsWith(day) ? hour : `${day} ${hour.slice(0, 5)}`;
}

/** Work that goes as planned is called by its kind. */
export function healthText({ tone, health, activity }: ClusterSummary): string {
  const isWorking = health === "Reconciling" || (tone === "busy" && health === "Unavailable");
  return isWorking && activity ? inWords(activity) : health;
}

/** The entries of a list that was typed with commas, if there are any. */
export function entriesOf(text: string): string[] | undefined {
  const entries = text.split(",").flatMap((entry) => entry.trim() || []);
  return entries.length > 0 ? entries : undefined;
}
