import { lines } from "../../drivers/system/programs.ts";
import { contentOf } from "./files.ts";

export interface Mount {
  path: string;
  type: string;
}

/** Reads the format of proc_pid_mountinfo(5). */
export function parseMounts(mountinfo: string): Mount[] {
  return lines(mountinfo).map((line) => {
    const fields = line.split(" ");
    const path = fields[4]?.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
    return { path: path ?? "", type: fields[fields.indexOf("-") + 1] ?? "" };
  });
}

export function mountsOf(pid: number | "self"): Mount[] {
  return parseMounts(contentOf(`/proc/${pid}/mountinfo`));
}
