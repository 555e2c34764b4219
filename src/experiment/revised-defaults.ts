// The defaults that release 0.3.0 corrected. They are part of the record in revisions.ts, so their order is fixed too.
import isEqual from 'fast-deep-equal';
import type { BanditFacts } from '../bandit/facts.ts';
import { InputError } from '../common/errors.ts';
import { chainsOf } from '../inference/bandit.ts';
import { shortPast } from '../inference/burn-in.ts';
import { DEFAULT_GRID } from '../inference/modulated.ts';
import { buildEnvironment } from './build-environment.ts';
import { BUILT_IN, type ValuesByType } from './catalogue.ts';
import { Recipe } from './recipe.ts';
import { policiesIn, type Revision, type Run, valuesOf } from './revision.ts';

const each = (types: readonly string[], values: Record<string, unknown>): ValuesByType =>
  Object.fromEntries(types.map((type) => [type, values]));

const withMemories = (type: string): string[] => [type, `sliding-window-${type}`, `discounted-${type}`];

const leavesOut = ({ policy }: Run, types: readonly string[], field: string): boolean =>
  policiesIn(policy).some((spec) => types.includes(spec.type) && (spec[field] ?? 'auto') === 'auto');

const cameTo = ({ resolved }: Run, field: string, test: (value: number) => boolean): boolean =>
  valuesOf(field, resolved).some((value) => typeof value === 'number' && test(value));

const wasTold = ({ notices = [] }: Run, pattern: RegExp): boolean => notices.some((notice) => pattern.test(notice));

/**
 * A policy records the scale that it goes by, and widths alone are as they were if the noise is 1. A result from before
 * has no such record, but said that it clipped its rewards, or took a standard normal prior.
 */
const goesByScale = (run: Run): boolean =>
  valuesOf('rewardScale', run.resolved).some((used) => !isEqual(used, { noiseSd: 1 })) ||
  run.knows?.includes('reward range') === true ||
  (wasTold(run, /assumes rewards in \[0, 1]|has the prior \{normal/) &&
    valuesOf('rewardRange', run.policy).length === 0);

/** Undefined if it needs a plugin or a file. A store checks those by running some trials again. */
export function factsOf({ environment }: Run): BanditFacts | undefined {
  try {
    return buildEnvironment(environment, new Recipe(BUILT_IN), 1);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function hasLongPast(run: Run): boolean {
  const facts = factsOf(run);
  const chains = facts?.model && chainsOf(facts.model, facts.arms.size, DEFAULT_GRID);
  return chains !== undefined && shortPast(chains, facts?.arms.size ?? 1) === undefined;
}

const correction = (touches: (run: Run) => boolean, revision: Omit<Revision, 'touches' | 'corrects'>): Revision => ({
  ...revision,
  touches,
  corrects: () => true,
});

const EXPLORERS = ['exp3', 'exp3s', 'rexp3', 'monitored', 'cusum', 'glr'];

/** Replay keeps its bits where it was asked for by name, and the log has nothing that it now reads otherwise. */
function readsLogOtherwise(run: Run): boolean {
  const { type, method, context, share, time, count } = run.environment ?? { type: '' };
  const mayShareTimes = time !== undefined && count === undefined;
  return (
    type === 'log' &&
    (method !== 'replay' ||
      context !== undefined ||
      share !== undefined ||
      mayShareTimes ||
      wasTold(
        run,
        /^The (column .* is taken as|propensities below|arms are compared within|rows of .* are grouped by)/,
      ))
  );
}

export const DATA_DEFAULTS_OF_0_3: readonly Revision[] = [
  correction(readsLogOtherwise, {
    change: 'a log is now played whole, with each arm weighted by its share of the events around it',
    // `fixed` still pulls the first arm by default, but now tells that from an `arm` that is given.
    formerDefaults: { log: { method: 'replay' }, fixed: { arm: 1 } },
  }),
  correction((run) => wasTold(run, /^The context has a number for each value of/), {
    of: ['classification'],
    change: 'columns of text are now in the context, one-hot',
    formerDefaults: {},
  }),
];

export const DEFAULTS_OF_0_3: readonly Revision[] = [
  correction(goesByScale, {
    change: 'widths, priors, ranges and tests now suit the scale of real rewards',
    formerDefaults: {
      ...each([...withMemories('ucb'), 'master', 'bandit-over-bandit'], { alpha: 2 }),
      ...each(['weighted-ucb', 'discrepancy-ucb', 'approx-discrepancy-ucb', 'inter-discrepancy-ucb'], { alpha: 2.01 }),
      ...each(withMemories('linear-ucb'), { alpha: 1, ridge: 1 }),
      ...each(withMemories('linear-thompson'), { scale: 1, ridge: 1 }),
      softmax: { temperature: 0.1 },
      gradient: { stepSize: 0.1 },
      cusum: { drift: 0.1 },
    },
    formerAutos: { exp3: { rewardRange: [0, 1] } },
  }),
  correction((run) => leavesOut(run, ['discounted-thompson'], 'discount'), {
    change: "discounted-thompson's discount now follows the horizon and the changes, as the other discounts do",
    formerAutos: { 'discounted-thompson': { discount: 0.95 } },
  }),
  correction(
    (run) => leavesOut(run, ['explore-then-commit'], 'pulls') && cameTo(run, 'pulls', (pulls) => pulls !== 100),
    {
      change: "explore-then-commit's pulls now follow the horizon",
      formerDefaults: { 'explore-then-commit': { pulls: 100 } },
    },
  ),
  correction(
    (run) =>
      (leavesOut(run, EXPLORERS, 'exploration') && cameTo(run, 'exploration', (share) => share >= 0.5)) ||
      cameTo(run, 'mostExploration', () => true),
    {
      change: 'an auto share of exploration is now at most a half',
      formerDefaults: { 'prior-free-glr': { scale: 1 } },
    },
  ),
  correction((run) => cameTo(run, 'leastMemory', () => true), {
    change: 'an auto window, period or discount now lasts at least two turns of the arms',
  }),
  correction((run) => wasTold(run, /^The rows of .* are grouped by label/), {
    of: ['classification'],
    change: 'rows that are grouped by label are now shuffled, unless shuffle is false',
    formerDefaults: { classification: { shuffle: false } },
  }),
  correction(hasLongPast, {
    of: ['infinite-past', 'future'],
    change: "the oracle's past now goes on until its belief has settled",
  }),
  correction(
    (run) => leavesOut(run, ['predictive-sampling'], 'lookahead') && valuesOf('exact', run.resolved).includes(false),
    {
      of: ['predictive-sampling'],
      change: 'predictive-sampling now looks as far ahead as later rewards tell anything',
      formerDefaults: { 'predictive-sampling': { lookahead: 32 } },
    },
  ),
];
