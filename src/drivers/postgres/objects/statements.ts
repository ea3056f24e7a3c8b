const WORD = String.raw`[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*`;
const TOKEN = new RegExp(
  [
    String.raw`--[^\n]*`,
    String.raw`/\*`,
    String.raw`[eE]'(?:[^'\\]|\\.|'')*'`,
    "'[^']*'",
    '"[^"]*"',
    String.raw`(\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$).*?\1`,
    WORD,
    "[();]",
  ].join("|"),
  "gs",
);

/** Cuts a script at the semicolons that end statements. The pieces, joined, are the script again. */
export function statementsOf(sql: string): string[] {
  const tokens = new RegExp(TOKEN);
  const pieces: string[] = [];
  let [start, parentheses, blocks, previous] = [0, 0, 0, ""];
  for (let match = tokens.exec(sql); match; match = tokens.exec(sql)) {
    const token = match[0].toLowerCase();
    if (token === "/*") tokens.lastIndex = endOfComment(sql, tokens.lastIndex);
    else if (token === "(" || token === ")") parentheses += token === "(" ? 1 : -1;
    else if ((token === "atomic" && previous === "begin") || (token === "case" && blocks > 0)) blocks++;
    else if (token === "end" && blocks > 0) blocks--;
    else if (token === ";" && parentheses <= 0 && blocks === 0) {
      pieces.push(sql.slice(start, tokens.lastIndex));
      start = tokens.lastIndex;
    }
    previous = token;
  }
  return start < sql.length ? [...pieces, sql.slice(start)] : pieces;
}

/** Comments nest. */
function endOfComment(sql: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}
