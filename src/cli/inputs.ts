import { basename, dirname } from 'node:path';
import { InputError } from '../common/errors.ts';
import { parseSpec, parseValue, splitAssignment, withValueAt } from '../experiment/flags.ts';
import { loadExperiment } from '../node/load.ts';
import type { Request } from '../node/store/manifest.ts';
import { requestIn } from '../node/store/manifest.ts';
import { readManifest } from '../node/store/read-manifest.ts';
import { numeric } from '../params/validate.ts';
import type { BackendChoice } from '../runtime/choose.ts';
import { sweepWith } from '../study/sweep/axes.ts';
import type { Flags } from './command.ts';
import type { BACKEND_FLAGS, EXPERIMENT_FLAGS } from './flags.ts';
import { interruptibly } from './interruptibly.ts';

/** The unchecked experiment that a file or preset and the flags describe. A flag overrides the file. */
export function experimentFrom(
  source: string | undefined,
  flags: Partial<Flags<typeof EXPERIMENT_FLAGS>> & { vary?: string[] },
  stored?: Record<string, unknown>,
): Record<string, unknown> {
  if (
    !stored &&
    source === undefined &&
    flags.env === undefined &&
    !flags.vary?.some((axis) => /^environment\s*=/.test(axis))
  ) {
    throw new InputError('Give an experiment file, a preset, or --env. Try: driftarm run garivier-moulines');
  }
  const base = source === undefined ? (stored ?? {}) : interruptibly(() => loadExperiment(source));
  const { minimize, maximize } = flags;
  if (minimize !== undefined && maximize !== undefined)
    throw new InputError('Give --minimize or --maximize, but not both.');
  const added = flags.policy?.map((spec) => parseSpec(spec, '--policy'));
  const overrides = {
    environment: flags.env === undefined ? undefined : parseSpec(flags.env, '--env'),
    policies: added && [base.policies ?? [], added].flat(),
    trials: numeric(flags.trials),
    horizon: numeric(flags.horizon),
    seed: String(numeric(flags.seed)) === flags.seed ? numeric(flags.seed) : flags.seed,
    objective: minimize !== undefined ? { minimize } : maximize !== undefined ? { maximize } : undefined,
    regret: flags.regret?.flatMap((names) => names.split(',')).map((name) => name.trim()),
  };
  const merged = {
    ...base,
    ...Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)),
  };
  return (flags.set ?? []).reduce<Record<string, unknown>>((experiment, assignment) => {
    const [path, value] = splitAssignment(assignment, '--set', 'PATH=VALUE');
    return withValueAt(experiment, path, parseValue(value, `--set ${path}: the value`));
  }, merged);
}

/** If the file is a run's result, what the manifest beside it says was asked. */
export function requestBeside(source: string): ReturnType<typeof requestIn> | undefined {
  const manifest = basename(source) === 'result.json' && readManifest(dirname(source));
  return typeof manifest === 'object' ? requestIn(manifest, dirname(source)) : undefined;
}

/** File names are relative to the experiment file, to the current folder after --env, and in a result as in its run. */
export const directoryOf = (source: string | undefined, { env }: { env?: string }): string =>
  source === undefined || env !== undefined ? '.' : (requestBeside(source)?.directory ?? dirname(source));

/** The library checks these values. */
export const backendFrom = (flags: Flags<typeof BACKEND_FLAGS>): BackendChoice =>
  ({
    backend: flags.backend,
    threads: numeric(flags.threads),
    requireGpu: flags['require-gpu'],
    devices: flags.devices?.split(',').map((device) => numeric(device.trim())),
  }) as BackendChoice;

/** The experiment under the flags. A flag that sets a path removes the file's axis for it. */
export function varied(
  source: string | undefined,
  flags: Parameters<typeof experimentFrom>[1],
  base?: Request['experiment'],
): Request['experiment'] {
  const experiment = experimentFrom(source, flags, base);
  const { env: environment, trials, horizon, seed, regret, set = [], vary = [] } = flags;
  const given = Object.entries({ environment, trials, horizon, seed, regret }).filter(
    ([, value]) => value !== undefined,
  );
  const fixed = [...given.map(([path]) => path), ...set.map((text) => splitAssignment(text, '--set', 'PATH=VALUE')[0])];
  return { ...experiment, sweep: sweepWith(experiment.sweep, vary, fixed) };
}
