import { remembered } from '../../common/remembered.ts';
import { usableCores } from './machine.ts';

/** Compiles each distinct source once in a process, a few at a time. A failure is not remembered. */
export class CompileQueue<T> {
  readonly #results = new Map<string, Promise<T>>();
  readonly #queues: Promise<unknown>[] = Array.from({ length: usableCores() }, () => Promise.resolve());

  get(identity: string, compile: () => Promise<T>): Promise<T> {
    return remembered(this.#results, identity, () => {
      const result = (this.#queues.shift() as Promise<unknown>).then(compile);
      this.#queues.push(result.catch(() => undefined));
      return result;
    });
  }
}
