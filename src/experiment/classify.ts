import isEqual from 'fast-deep-equal';
import { z } from 'zod';
import type { Environment } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { roundCount } from '../params/schemas.ts';
import { ParamError, under, validate } from '../params/validate.ts';
import type { Backend, BackendInfo } from '../runtime/backend.ts';
import type { BackendChoice } from '../runtime/choose.ts';
import { philoxKey } from '../runtime/seed.ts';
import { spreadRounds } from '../theory/comparisons.ts';
import { exactEquivalence, exactVerdict } from '../theory/exact.ts';
import { monteCarloVerdicts, type Question } from '../theory/monte-carlo.ts';
import { PROPERTIES, type Verdict } from '../theory/verdict.ts';
import { buildEnvironment } from './build-environment.ts';
import { type Catalogue, checkSpec, type FullSpec, type Plugin, type Spec } from './catalogue.ts';
import { type Files, Recipe } from './recipe.ts';
import { experimentSchema } from './schema.ts';
import { tracing } from './user-errors.ts';

const MOST_LISTED_ROUNDS = 32;

const settingsSchema = z.object({
  method: z.enum(['auto', 'exact', 'monte-carlo']).default('auto'),
  horizon: roundCount.default(1000),
  rounds: z.union([roundCount.min(2), z.array(roundCount).min(2).max(MOST_LISTED_ROUNDS)]).optional(),
  level: z.number().positive().lt(1).default(0.01),
  trials: z.int().min(1).max(LIMITS.trials).default(40_000),
  seed: experimentSchema.shape.seed,
});

/** What `classify` takes. */
export interface ClassifyOptions extends BackendChoice {
  /** Another environment, to test for equivalence with. */
  against?: Spec;
  /** `auto`, the default, is exact where it can be. */
  method?: 'auto' | 'exact' | 'monte-carlo';
  /** The horizon that the environment is built for; 1000 by default. */
  horizon?: number;
  /** The rounds that the Monte Carlo test looks at, or the last of a spread of them. By default, the horizon. */
  rounds?: number | readonly number[];
  /** The chance that the Monte Carlo test gives any false "no"; 0.01 by default. */
  level?: number;
  /** 40,000 by default. */
  trials?: number;
  seed?: number | string;
  plugins?: readonly Plugin[];
  /** The folder that file names are relative to. */
  directory?: string;
  signal?: AbortSignal;
}

/** What `classify` gives. */
export interface Classification {
  environment: FullSpec;
  stationary: Verdict;
  exchangeable: Verdict;
  stronglyStationary: Verdict;
  /** With `against`. */
  equivalent?: Verdict;
  /** What the Monte Carlo test looked at, if one was run. */
  monteCarlo?: {
    trials: number;
    level: number;
    rounds: number[];
    arms: number;
    comparisons: number;
    backend: BackendInfo;
  };
}

const because = (verdict: Verdict['verdict'], reason: string): Verdict => ({
  verdict,
  method: 'exact',
  witness: null,
  reason,
});
const RESTED = because('not-applicable', 'Rested arms have no reward in the rounds when they are not pulled.');

/** Decides each property exactly where it can, and tests the rest by Monte Carlo. */
export async function classifyWith(
  catalogue: Catalogue,
  files: Files,
  environment: Spec,
  options: ClassifyOptions,
  openBackend: (choice: BackendChoice) => Promise<Backend>,
): Promise<Classification> {
  const {
    method,
    horizon,
    rounds: looking = Math.max(horizon, 4),
    level,
    trials,
    seed,
  } = validate(settingsSchema, options);
  const rounds = typeof looking === 'number' ? spreadRounds(looking) : [...new Set(looking)].sort((a, b) => a - b);
  const build = (field: string, given: Spec): { spec: FullSpec; built: Environment } =>
    tracing(field, () =>
      under(field, () => ({
        spec: checkSpec(catalogue.environments, 'environment', given).spec,
        built: buildEnvironment(given, new Recipe(catalogue, files), options.horizon ?? Math.max(horizon, ...rounds)),
      })),
    );
  const { spec, built: own } = build('environment', environment);
  if (own.hidesMeans) throw new ParamError('environment', 'a log has no true means, so there is nothing to classify.');
  const other = options.against === undefined ? undefined : build('against', options.against);

  function withoutSimulating(question: Question): Verdict | undefined {
    if (own.rested) return RESTED;
    if (question !== 'equivalent' || !other)
      return method === 'monte-carlo' || question === 'equivalent' ? undefined : exactVerdict(own, question, horizon);
    const { rested, arms } = other.built;
    if (rested) return RESTED;
    if (arms.size !== own.arms.size)
      return because('no', `This bandit has ${own.arms.size} arms, and the other has ${arms.size}.`);
    if (method === 'monte-carlo') return undefined;
    return isEqual(spec, other.spec)
      ? because('yes', 'They are the same environment.')
      : exactEquivalence(own, other.built, horizon);
  }
  const questions: Question[] = [...PROPERTIES, ...(other ? ['equivalent' as const] : [])];
  const verdicts = new Map(questions.map((question) => [question, withoutSimulating(question)]));
  const open = questions.filter((question) => !verdicts.get(question));
  const conclusion = () => ({ environment: spec, ...Object.fromEntries(verdicts) }) as Classification;
  if (open.length === 0) return conclusion();
  if (method === 'exact')
    throw new ParamError(
      'method',
      `there is no exact method for whether this ${spec.type} is ${open[0]}. Use monte-carlo.`,
    );
  if (options.horizon !== undefined && options.rounds !== undefined && rounds[rounds.length - 1] > horizon) {
    throw new ParamError(
      'rounds',
      `reaches round ${rounds[rounds.length - 1]}, but the horizon is ${horizon}. Raise the horizon.`,
    );
  }

  const backend = await openBackend(options);
  const test = { backend, key: philoxKey(seed), trials, rounds, level, signal: options.signal };
  const { verdicts: tested, ...scope } = await monteCarloVerdicts(own, other?.built, open, test);
  for (const [question, verdict] of tested) verdicts.set(question, verdict);
  return { ...conclusion(), monteCarlo: { trials, level, rounds, ...scope, backend: backend.info } };
}

/** The strongly stationary bandit that is equivalent to a classified one. */
export function equivalentOf({ environment: of, stationary }: Classification): FullSpec {
  if (stationary.verdict === 'yes' || stationary.verdict === 'no-violation-found')
    return { type: 'strongly-stationary', of };
  throw new ParamError(
    'environment',
    `is not stationary, so no strongly stationary bandit is equivalent to it. ${stationary.witness?.text ?? stationary.reason}`,
  );
}
