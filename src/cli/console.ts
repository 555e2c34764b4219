import { once } from '../common/notices.ts';
import { printable } from '../report/text-table.ts';
import type { Watch } from '../study/study.ts';
import { interrupted } from './process.ts';

export const print = (text: string): void => void process.stdout.write(`${text}\n`);

export const printJson = (document: unknown): void => print(JSON.stringify(document));

export function note({ quiet }: { quiet?: boolean }, notice: string): void {
  if (!quiet) process.stderr.write(`note: ${printable(notice)}\n`);
}

/** Runs `work` with notices and, on a terminal, a progress bar. Both go to standard error. */
export async function watching<T>({ quiet }: { quiet?: boolean }, work: (watch: Watch) => Promise<T>): Promise<T> {
  const bar = process.stderr.isTTY && !quiet ? (await import('./progress-bar.ts')).progressBar() : undefined;
  const endProgress = (): void => bar?.clear();
  const onNotice = once((notice) => {
    endProgress();
    note({ quiet }, notice);
  });
  try {
    return await work({ signal: interrupted, onNotice, onProgress: bar?.show });
  } finally {
    endProgress();
  }
}

/** Prints a long text a piece at a time, so that it is never all in memory and Ctrl-C is heard. */
export async function printPieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) {
    await new Promise((done) => process.stdout.write(piece, () => setImmediate(done)));
    interrupted.throwIfAborted();
  }
}
