// All that the wasm backend takes from a browser.
import { InputError, messageOf, RunError } from '../../common/errors.ts';
import { formatBytes } from '../backend.ts';
import type { Report } from '../wasm/task.ts';
import type { Thread } from '../wasm/thread-pool.ts';
import { wasmOpener } from '../wasm/wasm-backend.ts';
import { THREAD_SOURCE } from './thread-source.js';

/** The memory limit over all threads. A browser does not say what is free, and closes a tab that takes too much. */
const MOST_MEMORY_BYTES = 2 ** 31;

/** A run that would fit a computer, but not a tab. */
export class TooLargeForBrowser extends InputError {}

let scriptUrl: string | undefined;

function startThread(): Thread {
  scriptUrl ??= URL.createObjectURL(new Blob([THREAD_SOURCE], { type: 'text/javascript' }));
  const worker = new Worker(scriptUrl);
  return {
    run: (task, onReport) =>
      new Promise((resolve, fail) => {
        worker.onmessage = ({ data: report }: MessageEvent<Report>) => {
          try {
            onReport(report);
            if (report.outcome) resolve(report.outcome);
          } catch (error) {
            fail(error instanceof Error ? error : new RunError(messageOf(error)));
          }
        };
        worker.onerror = (event) => {
          event.preventDefault();
          // Only a worker that never started has no message.
          const advice = event.message
            ? `failed (${event.message}). Lower threads, the arms or the window.`
            : "did not start. The page's Content-Security-Policy must allow worker-src blob:";
          fail(new RunError(`A Web Worker ${advice}`));
        };
        worker.postMessage(task);
      }),
    stop() {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    },
  };
}

function later(callback: () => void, milliseconds: number): () => void {
  const timer = setTimeout(callback, milliseconds);
  return () => clearTimeout(timer);
}

function requireMemory(bytes: number, threads: number): void {
  if (bytes * threads <= MOST_MEMORY_BYTES) return;
  throw new TooLargeForBrowser(
    `This run needs ${formatBytes(bytes * threads)} of memory on ${threads} threads, and a page may take ${formatBytes(MOST_MEMORY_BYTES)}. ` +
      'Lower the number of arms or the window.',
  );
}

export const openWebWasm = wasmOpener({
  startThread,
  later,
  requireMemory,
  cores: () => navigator.hardwareConcurrency || 1,
  processor: () => 'a browser',
});
