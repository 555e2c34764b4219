import { type TuneOptions, tuneExperiment } from '../../node/tune.ts';
import { numeric } from '../../params/validate.ts';
import { renderTuning } from '../../report/tuning.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { TUNE_FLAGS } from '../command-flags.ts';
import { print, printJson, watching } from '../console.ts';
import { backendFrom, directoryOf, varied } from '../inputs.ts';

export async function tune(source: string | undefined, flags: Flags<typeof TUNE_FLAGS>): Promise<void> {
  // The library checks these values.
  const options = {
    ...backendFrom(flags),
    ...{ out: flags.out, force: flags.force, across: flags.across, plugins: flags.plugin },
    directory: directoryOf(source, flags),
    precision: numeric(flags.precision),
    perTrial: flags['per-trial'],
  } as TuneOptions;
  const experiment = varied(source, flags);
  const tuned = await watching(flags, (watch) => tuneExperiment(experiment, { ...options, ...watch }, CALLER));
  if (flags.json) printJson(tuned);
  else print(renderTuning(tuned));
}
