import { unlessAborted } from '../../common/abort.ts';
import type { Outcome, Report, Task } from './task.ts';

/** Threads that have had no work for this long are stopped, which frees their memory. */
const IDLE_MS = 5000;

/** A thread that passes each message to `runTask`: a worker thread in Node, or a Web Worker. */
export interface Thread {
  /** Settles when the task ends. The thread keeps the process alive only until then. */
  run(task: Task, onReport: (report: Report) => void): Promise<Outcome>;
  /** Ends the thread, even in the middle of a task. */
  stop(): void;
}

export interface ThreadHost {
  startThread(): Thread;
  /** Calls back later, unless cancelled, without keeping the process alive. Returns the way to cancel. */
  later(callback: () => void, milliseconds: number): () => void;
}

/** Threads that all the runs of a process share. They start when needed, and tasks take turns on them. */
export class ThreadPool {
  readonly #idle: Thread[] = [];
  readonly #waiting = new Set<() => void>();
  #busy = 0;
  #cancelRetirement?: () => void;

  constructor(private readonly host: ThreadHost) {}

  /** Runs a task as soon as fewer than `mostBusy` threads are at work. */
  async run(task: Task, mostBusy: number, signal: AbortSignal, onReport: (report: Report) => void): Promise<Outcome> {
    await this.#takeTurn(mostBusy, signal);
    let thread: Thread | undefined;
    try {
      thread = this.#idle.pop() ?? this.host.startThread();
      const outcome = await unlessAborted(thread.run(task, onReport), signal);
      this.#rest(thread);
      return outcome;
    } catch (error) {
      thread?.stop();
      throw error;
    } finally {
      this.#passTurn();
    }
  }

  async #takeTurn(mostBusy: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#busy < mostBusy) return void this.#busy++;
    let wake = (): void => undefined;
    try {
      await unlessAborted(new Promise<void>((resolve) => this.#waiting.add((wake = resolve))), signal);
    } catch (error) {
      // A task that is aborted just as it gets a thread passes that thread on to the next in line.
      if (!this.#waiting.delete(wake)) this.#passTurn();
      throw error;
    }
  }

  #passTurn(): void {
    const [next] = this.#waiting;
    if (this.#waiting.delete(next)) next();
    else this.#busy--;
  }

  #rest(thread: Thread): void {
    this.#idle.push(thread);
    this.#cancelRetirement?.();
    this.#cancelRetirement = this.host.later(() => this.#idle.splice(0).forEach((idle) => idle.stop()), IDLE_MS);
  }
}
