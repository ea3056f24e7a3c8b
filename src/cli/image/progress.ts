/** Runs slow work and reports it on standard error, which leaves standard output to the command's result. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
  const started = performance.now();
  process.stderr.write(`… ${title}\n`);
  const result = await work();
  process.stderr.write(`✓ ${title} (${((performance.now() - started) / 1000).toFixed(1)} s)\n`);
  return result;
}
