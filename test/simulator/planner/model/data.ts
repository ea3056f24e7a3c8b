// What is on the volumes. Only the model knows this, and the checks judge by it.

/** One line of commits. A restore and a major upgrade each begin a new one. */
export interface History {
  /** Stands for the system identifier. */
  id: string;
  version: number;
  /** The last acknowledged commit. */
  acknowledged: number;
  /** The operation that made it, and how much it took over from the history before. */
  origin?: { operation: string; history: History; lsn: number };
}

export interface Data {
  history: History;
  lsn: number;
}

export class Volume {
  data?: Data;
  /** Postgres does not start on it, and its agent does not know why. */
  broken = false;
  /** When the data was last cloned. */
  clonedAt = 0;
  /** The ids of the last orders that its agent carried out. */
  readonly done: { restarted?: string; rebuilding?: string; rebuilt?: string } = {};
  /** On a repository's copy: since when, and how far, each history can be restored. */
  readonly archives = new Map<History, { since: number; lsn: number }>();
  readonly node: string;

  constructor(node: string) {
    this.node = node;
  }

  hasAllOf(history: History) {
    return !this.broken && this.data?.history === history && this.data.lsn >= history.acknowledged;
  }
}
