import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { LogsView } from "../../../model/console.ts";
import { notesOf, reaches, type Level, type LogLine } from "../../../model/logs.ts";
import { useKey } from "../browser.ts";
import { Empty } from "../parts/marks.tsx";
import { useLive } from "../server.ts";

const MOST_LINES = 1000;
const NEAR_THE_END_PX = 24;

const textOf = (line: LogLine): string => [line.message, ...notesOf(line)].join("\n");

export function Logs({ path }: { path: string }): ReactNode {
  const live = useLive<LogsView>(path, 2000);
  const [search, setSearch] = useState("");
  const [pod, setPod] = useState("");
  const [level, setLevel] = useState<Level>("info");
  /** What was there when the reader scrolled up. It must not move under their eyes. */
  const [held, hold] = useState<LogsView>();
  const box = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useKey("/", () => field.current?.select());

  const data = held ?? live.data;
  const pods = [...new Set([...(data?.lines.map((line) => line.pod) ?? []), pod])].filter(Boolean).sort();
  const lines = (data?.lines ?? [])
    .filter((line) => (!pod || line.pod === pod) && reaches(line, level))
    .filter((line) => textOf(line).toLowerCase().includes(search.toLowerCase()))
    .slice(-MOST_LINES);
  useLayoutEffect(() => {
    if (!held) box.current?.scrollTo({ top: box.current.scrollHeight });
  });
  const onScroll = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    hold(scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX ? undefined : data);
  };

  return (
    <section className="card" aria-label="Logs">
      <header>
        <div className="toolbar">
          <input
            ref={field}
            type="search"
            aria-label="Search the logs"
            placeholder="Search  /"
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
          <select aria-label="Pod" value={pod} onChange={({ target }) => setPod(target.value)}>
            <option value="">All pods</option>
            {pods.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <select aria-label="Level" value={level} onChange={({ target }) => setLevel(target.value as Level)}>
            <option value="info">Every level</option>
            <option value="warn">Warnings and errors</option>
            <option value="error">Errors</option>
          </select>
        </div>
        <div className="aside">
          {held ? <button onClick={() => hold(undefined)}>Follow again</button> : "Following"}
        </div>
      </header>
      <div ref={box} className="log" tabIndex={0} role="log" aria-live="off" aria-label="Lines" onScroll={onScroll}>
        {lines.map((line, index) => (
          <div key={`${line.time} ${index}`} className={`line ${line.level}`}>
            <time title={line.time}>{line.time.slice(11, 23)}</time>
            <span>{line.pod}</span>
            <span className="faint">{line.source}</span>
            <span className="text">{textOf(line)}</span>
          </div>
        ))}
        {lines.length === 0 && (
          <Empty title={data ? "No line to show" : live.error ? "The logs cannot be read" : "Reading the logs…"}>
            {data && (
              <p>
                This page has the end of each pod's log. <code>howdah logs --since</code> reaches further back.
              </p>
            )}
          </Empty>
        )}
      </div>
      {[...(data?.unread ?? []), ...(live.error ? [live.error.message] : [])].map((sentence) => (
        <p key={sentence} className="footnote">
          {sentence}
        </p>
      ))}
    </section>
  );
}
