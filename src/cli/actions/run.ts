import { relative } from 'node:path';
import { InputError } from '../../common/errors.ts';
import type { Replay } from '../../experiment/trial-trace.ts';
import { replayOn } from '../../library/calls.ts';
import { nodeHost, type SimulateOptions } from '../../node/host.ts';
import { runExperiment } from '../../node/simulate.ts';
import { numeric } from '../../params/validate.ts';
import { traceRows } from '../../report/trials-csv.ts';
import { renderResult } from '../../report/ranking.ts';
import { shown } from '../../report/shell.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { RUN_FLAGS } from '../command-flags.ts';
import { note, print, printJson, printPieces, watching } from '../console.ts';
import { backendFrom, directoryOf, experimentFrom, requestBeside } from '../inputs.ts';

type RunFlags = Flags<typeof RUN_FLAGS>;

/** A result names a plugin's models, and only its manifest says which files they came from. Files load no code. */
function withPluginAdvice(error: unknown, source: string | undefined, { plugin }: RunFlags): unknown {
  const paths = source === undefined || plugin ? [] : (requestBeside(source)?.plugins ?? []);
  if (!(error instanceof InputError) || paths.length === 0) return error;
  const flags = paths.map((path) => `--plugin ${shown(relative('.', path))}`).join(' ');
  return new InputError(`This result was made with plugins. To repeat it, add: ${flags}\n${error.message}`, {
    cause: error,
  });
}

async function printTrace(experiment: object, options: SimulateOptions, flags: RunFlags): Promise<void> {
  const replays = await watching(flags, (watch) =>
    replayOn(nodeHost(options, CALLER), experiment, options.trace, watch),
  );
  if (!flags.json) return printPieces(traceRows(replays));
  const plain = ({ label, columns }: Replay) => ({
    label,
    columns: Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, [...values]])),
  });
  printJson({ format: 1, trial: options.trace, policies: replays.map(plain) });
}

export async function run(source: string | undefined, flags: RunFlags): Promise<void> {
  const { sweep, ...experiment } = experimentFrom(source, flags);
  // The library checks these values.
  const options = {
    ...backendFrom(flags),
    ...{ out: flags.out, force: flags.force, baseline: flags.baseline, bounds: flags.bounds },
    plugins: flags.plugin,
    directory: directoryOf(source, flags),
    precision: numeric(flags.precision),
    perTrial: flags['per-trial'],
    trace: numeric(flags.trace),
  } as SimulateOptions;
  if (sweep !== undefined) note(flags, "run leaves out the file's sweep. For the whole grid, use: driftarm sweep");
  try {
    if (flags.trace !== undefined && flags.out === undefined && !options.perTrial)
      return await printTrace(experiment, options, flags);
    const result = await watching(flags, (watch) => runExperiment(experiment, { ...options, ...watch }, CALLER));
    if (flags.json) printJson(result);
    else print(renderResult(result));
  } catch (error) {
    throw withPluginAdvice(error, source, flags);
  }
}
