import { InputError } from '../../common/errors.ts';
import { checkPrecision } from '../../experiment/precision.ts';
import { RESULT_FORMAT } from '../../experiment/result.ts';
import { planRequested } from '../../node/host.ts';
import { type Request, requestIn } from '../../node/store/manifest.ts';
import { readManifest } from '../../node/store/read-manifest.ts';
import { shardOf, storedSweep, sweepInFolder } from '../../node/sweep.ts';
import { numeric } from '../../params/validate.ts';
import { WHOLE } from '../../study/shards.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { SWEEP_FLAGS } from '../command-flags.ts';
import { commandLine } from '../command-line.ts';
import { printJson, watching } from '../console.ts';
import { backendFrom, directoryOf, varied } from '../inputs.ts';
import { printSweep } from '../print-sweep.ts';
import { interrupted } from '../process.ts';

type SweepFlags = Flags<typeof SWEEP_FLAGS>;

/** With no experiment of its own, the command carries on with the one that --out holds. */
function requestFrom(source: string | undefined, flags: SweepFlags): Request {
  const { out, env, policy, plugin } = flags;
  const precision = checkPrecision(numeric(flags.precision));
  if (out === undefined || (source ?? env ?? policy) !== undefined || readManifest(out) === 'absent') {
    const directory = directoryOf(source, flags);
    return {
      kind: 'sweep',
      command: commandLine(),
      experiment: varied(source, flags),
      precision,
      directory,
      plugins: plugin ?? [],
    };
  }
  const found = requestIn(storedSweep(out), out);
  const stored = { ...found, plugins: plugin ?? found.plugins };
  const request = {
    ...stored,
    experiment: varied(source, flags, stored.experiment),
    precision: precision ?? stored.precision,
  };
  return JSON.stringify(request) === JSON.stringify(stored) ? request : { ...request, command: commandLine() };
}

export async function sweep(source: string | undefined, flags: SweepFlags, sbatchOptions: string[]): Promise<void> {
  const { out, force } = flags;
  // The library checks these values.
  const options = {
    ...backendFrom(flags),
    force,
    perTrial: flags['per-trial'],
    shard: flags.shard,
    slurm: numeric(flags.slurm) as number,
    sbatchOptions,
    signal: interrupted,
  };
  const shard = shardOf(options);
  if (flags['dry-run'])
    return (await import('./dry-run.ts')).dryRun(
      await planRequested(requestFrom(source, flags), options, CALLER),
      shard ?? WHOLE,
      flags,
    );
  if (out === undefined) throw new InputError('sweep keeps its work in a folder, so it needs --out DIR.');
  const planned = await planRequested(requestFrom(source, flags), options, CALLER);
  const summary = await watching(flags, (watch) => sweepInFolder(planned, { ...options, ...watch, out }, CALLER));
  if (summary) return printSweep(out, summary, flags);
  if (flags.json) printJson({ format: RESULT_FORMAT, shard, cells: [] });
}
