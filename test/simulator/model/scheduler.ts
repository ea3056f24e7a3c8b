// Simulated time, and the processes that live in it.

interface Event {
  at: number;
  order: number;
  owner: Process;
  action: () => void;
}

const isBefore = (a: Event, b: Event) => a.at < b.at || (a.at === b.at && a.order < b.order);

export class Scheduler {
  now = 0;
  #order = 0;
  readonly #heap: Event[] = [];

  add(delay: number, owner: Process, action: () => void) {
    const heap = this.#heap;
    const event = { at: this.now + delay, order: this.#order++, owner, action };
    let index = heap.length;
    while (index > 0 && isBefore(event, heap[(index - 1) >> 1]!)) {
      heap[index] = heap[(index - 1) >> 1]!;
      index = (index - 1) >> 1;
    }
    heap[index] = event;
  }

  runNext() {
    const heap = this.#heap;
    const first = heap[0]!;
    const last = heap.pop()!;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1]!, heap[child]!)) child++;
      if (!isBefore(heap[child]!, last)) break;
      heap[index] = heap[child]!;
      index = child;
    }
    if (heap.length > 0) heap[index] = last;
    this.now = first.at;
    first.owner.run(first.action);
  }
}

/** Sequential code. It yields milliseconds to sleep, or a function that is given the means to resume it. */
export type Routine<T = void> = Generator<number | ((resume: () => void) => void), T, void>;

/** Something that stops things from happening while at least one fault holds it shut. */
export class Gate {
  #holders = 0;
  #queue: (() => void)[] = [];

  get isShut() {
    return this.#holders > 0;
  }

  /** Returns the function that lets go. */
  shut(): () => void {
    this.#holders++;
    return () => {
      if (--this.#holders > 0) return;
      for (const action of this.#queue.splice(0)) this.pass(action);
    };
  }

  pass(action: () => void) {
    if (this.#holders > 0) this.#queue.push(action);
    else action();
  }
}

/** What a dead process was going to do never happens. What a paused one was going to do happens later. */
export class Process {
  alive = true;
  readonly pause = new Gate();
  readonly #scheduler: Scheduler;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  get runs() {
    return this.alive && !this.pause.isShut;
  }

  after(delay: number, action: () => void) {
    this.#scheduler.add(delay, this, action);
  }

  run(action: () => void) {
    if (this.runs) action();
    else if (this.alive) this.pause.pass(() => this.after(0, action));
  }

  spawn(routine: Routine, isWanted?: () => boolean) {
    const advance = () => {
      if (isWanted?.() === false) return;
      const { done, value } = routine.next();
      if (done) return;
      if (typeof value === "number") this.after(value, advance);
      else value(() => this.after(0, advance));
    };
    this.after(0, advance);
  }
}

/** Polls, ever more slowly, and tells whether `condition` came true in time. */
export function* until(condition: () => boolean, patienceMs = Infinity): Routine<boolean> {
  for (let waited = 0; !condition();) {
    if (waited >= patienceMs) return false;
    const pause = Math.min(250, 5 + waited / 2);
    waited += pause;
    yield pause;
  }
  return true;
}
