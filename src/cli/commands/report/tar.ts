import { gzipSync } from "node:zlib";

const BLOCK = 512;

/** A gzipped ustar archive of one folder. A name has at most 100 bytes, and the folder's 155. */
export function archiveOf(folder: string, files: Record<string, string>, time: Date): Buffer {
  const entries = Object.entries(files).flatMap(([name, text]) => {
    const content = Buffer.from(text);
    const header = Buffer.alloc(BLOCK);
    const octal = (value: number, offset: number, digits: number): number =>
      header.write(value.toString(8).padStart(digits, "0"), offset);
    header.write(name, 0, 100);
    octal(0o644, 100, 7);
    octal(0, 108, 7);
    octal(0, 116, 7);
    octal(content.length, 124, 11);
    octal(Math.floor(time.getTime() / 1000), 136, 11);
    header.write("0", 156);
    header.write("ustar\u000000", 257);
    header.write(folder, 345, 155);
    // The checksum counts its own field as spaces.
    header.fill(" ", 148, 156);
    const checksum = header.reduce((sum, byte) => sum + byte, 0);
    octal(checksum, 148, 7);
    return [header, content, Buffer.alloc((BLOCK - (content.length % BLOCK)) % BLOCK)];
  });
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]));
}
