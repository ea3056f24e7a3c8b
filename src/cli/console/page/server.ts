// The page's side of its talk with `howdah console`.
import { useEffect, useState } from "react";

const TOKEN = "howdah.token";

/** Takes the token out of the address, where it would be copied along with a link. Other tabs find it too. */
export function keepToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", `/${location.hash}`);
}

class ServerError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

async function send(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
  const headers = { ...init.headers, authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => {
    throw new ServerError(0, "`howdah console` does not answer. Start it again, and open the address that it prints.");
  });
  if (response.status >= 400) throw new ServerError(response.status, await response.text());
  return response;
}

/** With a body, it is a POST. */
export async function ask<T>(path: string, body?: object): Promise<T> {
  return (await (await send(path, body ? { method: "POST", body: JSON.stringify(body) } : {})).json()) as T;
}

export interface Live<T> {
  /** The last answer, also while there is an error. */
  data?: T;
  error?: ServerError;
}

/** Asks again and again, while the tab is visible and there is a path. */
export function useLive<T>(path: string | undefined, everyMs = 1000): Live<T> {
  const [state, setState] = useState<Live<T> & { path?: string }>({});
  useEffect(() => {
    if (path === undefined) return undefined;
    const ended = new AbortController();
    const { signal } = ended;
    let etag = "";
    let timer: number | undefined;
    const read = async (): Promise<void> => {
      const response = await send(path, { signal, headers: { "if-none-match": etag } });
      if (response.status === 304) return;
      const data = (await response.json()) as T;
      etag = response.headers.get("etag") ?? "";
      if (!signal.aborted) setState({ path, data });
    };
    const fail = (error: ServerError): void => {
      etag = "";
      if (!signal.aborted) setState((last) => ({ path, data: last.path === path ? last.data : undefined, error }));
    };
    const turn = async (): Promise<void> => {
      if (!document.hidden || !etag) await read().catch(fail);
      if (!signal.aborted) timer = window.setTimeout(() => void turn(), everyMs);
    };
    void turn();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs]);
  return state.path === path ? state : {};
}

export const clusterPath = ({ namespace, name }: { namespace: string; name: string }): string =>
  `/clusters/${namespace}/${name}`;
