// The geometry of a plot, in a box of 100 by 100.

export interface Point {
  at: number;
  value: number | undefined;
}

export interface Frame {
  from: number;
  to: number;
  top: number;
}

/** Nothing is drawn across a longer silence, which would pass for a measurement. */
const LONGEST_STEP_MS = 20_000;

/** The next round figure, in steps of `base`: 10, or 2 for bytes. */
export function roundUp(value: number, base: 2 | 10): number {
  const unit = base ** Math.floor(Math.log(value) / Math.log(base));
  return ((base === 2 ? [1, 2] : [1, 2, 5, 10]).find((factor) => factor * unit >= value) ?? base) * unit;
}

export function pathOf(points: Point[], { from, to, top }: Frame): string {
  return points
    .map(({ at, value }, index) => {
      if (value === undefined || at < from) return "";
      const before = points[index - 1];
      const joined = before?.value !== undefined && before.at >= from && at - before.at <= LONGEST_STEP_MS;
      const place = `${(((at - from) / (to - from)) * 100).toFixed(1)} ${(100 - (value / top) * 100).toFixed(1)}`;
      return joined ? `L${place}` : `M${place}h0`;
    })
    .join("");
}
