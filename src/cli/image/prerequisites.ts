import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Why `subject` cannot fetch its packages on this machine, and the way forward; undefined if it can. */
export function missingBuildPrerequisite(subject: string): string | undefined {
  const elsewhere = "Run it in a Debian virtual machine.";
  if (process.platform !== "linux" || process.arch !== "x64") {
    return `${subject} needs Linux on x86-64, and this is ${process.platform} on ${process.arch}. ${elsewhere}`;
  }
  if (!onPath("apt-get") || !onPath("dpkg-deb")) {
    return `${subject} fetches Debian packages with apt, which this machine does not have. ${elsewhere}`;
  }
  if (!onPath("micromamba")) {
    const guide = "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html";
    return `${subject} fetches conda-forge packages with micromamba, which is not on PATH. Install it: ${guide}`;
  }
  return undefined;
}

function onPath(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((directory) => existsSync(join(directory, program)));
}
