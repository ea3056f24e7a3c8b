/** The cluster that an object is named after. An event outlives its object, so no label can be asked. */
export function namesakeOf(object: string, clusters: string[]): string | undefined {
  const fitting = clusters.filter(
    (name) => object === name || ["-", "."].some((mark) => object.startsWith(name + mark)),
  );
  return fitting.sort((a, b) => b.length - a.length)[0];
}
