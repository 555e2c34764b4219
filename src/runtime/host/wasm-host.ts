// All that the wasm backend takes from Node.
import { Worker } from 'node:worker_threads';
import { RunError } from '../../common/errors.ts';
import type { Report } from '../wasm/task.ts';
import type { Thread } from '../wasm/thread-pool.ts';
import { wasmOpener } from '../wasm/wasm-backend.ts';
import { processorName, requireMemory, usableCores } from './machine.ts';

function startThread(): Thread {
  // Some of Node's options, such as --input-type, would keep the thread from starting.
  const worker = new Worker(new URL('./wasm-thread.js', import.meta.url), { execArgv: [] });
  let current: { receive(report: Report): void; fail(error: unknown): void } | undefined;
  worker.on('message', (report: Report) => {
    try {
      current?.receive(report);
    } catch (error) {
      current?.fail(error);
    }
  });
  worker.on('error', ({ message }) =>
    current?.fail(
      new RunError(`A wasm thread failed (${message}). Lower --threads, the arms or the window, or lift ulimit -v.`),
    ),
  );
  return {
    run: (task, onReport) =>
      new Promise((resolve, fail) => {
        const receive = (report: Report): void => {
          onReport(report);
          if (!report.outcome) return;
          current = undefined;
          worker.unref();
          resolve(report.outcome);
        };
        current = { receive, fail };
        worker.ref();
        worker.postMessage(task);
      }),
    stop() {
      current = undefined;
      void worker.terminate();
    },
  };
}

function later(callback: () => void, milliseconds: number): () => void {
  const timer = setTimeout(callback, milliseconds).unref();
  return () => clearTimeout(timer);
}

export const openWasm = wasmOpener({ startThread, later, requireMemory, cores: usableCores, processor: processorName });
