import { remembered } from './remembered.ts';

const callbacksOf = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls back on abort, and returns the way to cancel that. Node warns past ten listeners, so one serves all. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => undefined;
  if (signal.aborted) callback();
  const callbacks = remembered(callbacksOf, signal, () => {
    signal.addEventListener('abort', () => callbacksOf.get(signal)?.forEach((one) => one()));
    return new Set();
  });
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

/** Stops waiting when the signal fires. The work goes on, since another run may be waiting for it too. */
export const unlessAborted = <T>(work: Promise<T>, signal?: AbortSignal): Promise<T> =>
  new Promise((resolve, reject) => {
    const cancel = onAbort(signal, () => reject(signal?.reason as Error));
    work.then(resolve, reject).finally(cancel);
  });
