import { z } from 'zod';
import { LIMITS } from '../common/limits.ts';
import { once } from '../common/notices.ts';
import { VERSION } from '../common/version.ts';
import { experimentSchema } from '../experiment/schema.ts';
import { type Reproduced, REPRODUCTIONS } from '../papers/index.ts';
import type { Lab } from '../papers/reproduction.ts';
import { ParamError, unknownName, validate } from '../params/validate.ts';
import type { BackendInfo } from '../runtime/backend.ts';
import { chooseBackend } from '../runtime/choose.ts';
import { classify } from './classify.ts';
import { type SimulateOptions } from './host.ts';
import { simulate } from './simulate.ts';

const settingsSchema = z.object({
  trials: z.int().min(2).max(LIMITS.trials).optional(),
  seed: experimentSchema.shape.seed,
});

/** Reruns a paper's experiments, and sets the results beside its claims. */
export async function reproduce(
  name: string,
  settings: unknown,
  { onNotice, ...options }: SimulateOptions,
): Promise<Reproduced> {
  const reproduction = REPRODUCTIONS.find((one) => one.name === name);
  if (!reproduction)
    throw new ParamError(
      '',
      unknownName(
        'paper',
        name,
        REPRODUCTIONS.map((one) => one.name),
      ),
    );
  const { trials, seed } = validate(settingsSchema, settings);
  const tell = once(onNotice);
  async function backendNow(): Promise<BackendInfo> {
    const { info, notices } = await chooseBackend(options);
    notices.forEach(tell);
    return info;
  }
  await backendNow();
  const lab: Lab = {
    simulate: (experiment, plugins) =>
      simulate({ ...experiment, seed, trials: trials ?? experiment.trials }, { ...options, plugins }),
    classify: (environment, more) => classify(environment, { ...options, seed, ...more }),
  };
  const findings = await reproduction.run(lab);
  // `auto` gives up a GPU that it catches in a wrong result, so the backend is asked for again.
  return { format: 1, version: VERSION, name, title: reproduction.title, seed, backend: await backendNow(), findings };
}
