import { mergeFolder } from '../../node/merge.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { MERGE_FLAGS } from '../command-flags.ts';
import { watching } from '../console.ts';
import { printSweep } from '../print-sweep.ts';

export async function merge(out: string, flags: Flags<typeof MERGE_FLAGS>): Promise<void> {
  const options = { plugins: flags.plugin, force: flags.force, perTrial: flags['per-trial'] };
  await printSweep(out, await watching(flags, (watch) => mergeFolder(out, { ...options, ...watch }, CALLER)), flags);
}
