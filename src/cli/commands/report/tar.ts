import { Header, Pack, ReadEntry } from "tar";

/** A gzipped archive of one folder. The files never touch the disk. */
export function archiveOf(folder: string, files: Record<string, string>, mtime: Date): Promise<Buffer> {
  const archive = new Pack({ gzip: true });
  for (const [name, text] of Object.entries(files)) {
    const content = Buffer.from(text);
    const path = `${folder}/${name}`;
    const entry = new ReadEntry(new Header({ path, type: "File", mode: 0o644, size: content.length, mtime }));
    archive.add(entry.end(content));
  }
  return archive.end().concat();
}
