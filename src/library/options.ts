// What each call takes on every host. A host adds options of its own, such as a folder.
import { z } from 'zod';
import { InputError } from '../common/errors.ts';
import type { TrialBlock } from '../experiment/tally.ts';
import { unknownName, validate } from '../params/validate.ts';
import type { Watch } from '../study/study.ts';
import { ACROSS, type Across } from '../study/tune/race.ts';

/** What `sweep` takes on every host. */
export interface CommonSweepOptions extends Watch {
  /** Add trials, up to the experiment's `trials`, until each final regret is known to ± this, at 95%. */
  precision?: number;
}

/** What `simulate` takes on every host. */
export interface CommonSimulateOptions extends CommonSweepOptions {
  /** The label of the policy that paired differences are taken from; by default the best. */
  baseline?: string;
  /** Set the papers' regret bounds beside the measured regret. */
  bounds?: boolean;
  /** Gets every trial's final values, a block at a time. The run waits for it. */
  onTrials?: (block: TrialBlock) => void | Promise<void>;
}

/** What `tune` takes on every host. */
export interface CommonTuneOptions extends CommonSweepOptions {
  /** Choose one setting for all the cells: that with the least shortfall in reward on average, or in its worst. */
  across?: Across;
}

/** Options whose values are checked where they are used. */
export const named = (...names: string[]): z.ZodRawShape =>
  Object.fromEntries(names.map((name) => [name, z.unknown().optional()]));

const replay = named('signal', 'onProgress', 'onNotice');
const sweep = { ...replay, precision: z.number().positive().optional() };

export const CALL_OPTIONS = {
  replay,
  sweep,
  simulate: { ...sweep, ...named('baseline', 'onTrials'), bounds: z.boolean().optional() },
  tune: { ...sweep, across: z.enum(ACROSS).optional() },
};

/** Refuses an unknown option, since a misspelt one would give a run that was not asked for. A number may be in quotes. */
export function checkOptions<Options extends object>(options: Options, shape: z.ZodRawShape): Options {
  const stray = Object.entries(options).find(([name, value]) => value !== undefined && !Object.hasOwn(shape, name));
  if (stray) throw new InputError(unknownName('option', stray[0], Object.keys(shape)));
  const values = Object.entries(options).filter(
    ([, value]) => typeof value !== 'object' && typeof value !== 'function',
  );
  return { ...options, ...validate(z.object(shape), Object.fromEntries(values)) };
}
