import { hasPlainRounds } from '../bandit/facts.ts';
import { type Benchmark, NotApplicable } from '../bandit/regret.ts';
import { infinitePast } from '../regret/observed.ts';
import type { Backend } from '../runtime/backend.ts';
import type { Bound } from '../theory/bound.ts';
import { discrepancyBounds } from '../theory/discrepancy-bounds.ts';
import { informationOf } from '../theory/information.ts';
import { informationBounds } from '../theory/information-ratio.ts';
import { isBuiltIn } from './catalogue.ts';
import { createBenchmark, type Plan, type PlannedPolicy } from './plan.ts';
import type { Result } from './result.ts';

/** Bounds are estimated by running the first trials again. More than this many would not sharpen them noticeably. */
const MOST_TRIALS = 65_536;

function infinitePastOf({ rollout: { environment, horizon } }: PlannedPolicy): Benchmark | string {
  try {
    return createBenchmark(infinitePast, environment, horizon);
  } catch (error) {
    if (!(error instanceof NotApplicable)) throw error;
    return `There is no infinite-past regret: ${error.message}.`;
  }
}

const isBatched = ({ spec }: PlannedPolicy): boolean => (spec.updateEvery ?? 1) !== 1;

/** The result with the papers' bounds added. */
export async function withBounds(plan: Plan, result: Result, backend: Backend, signal?: AbortSignal): Promise<Result> {
  const { environment, horizon } = plan.policies[0].rollout;
  if (!hasPlainRounds(environment))
    return {
      ...result,
      notices: [...result.notices, 'The bounds are for rounds with one pull, seen at once, and nothing shown.'],
    };
  const sampling = { backend, key: plan.key, trials: Math.min(result.trials, MOST_TRIALS), signal };
  const information = informationOf(environment, horizon);
  const benchmark = infinitePastOf(plan.policies[0]);
  const boundsOf = async (planned: PlannedPolicy): Promise<Bound[]> => {
    const { spec, rollout, recipe } = planned;
    const isPlain =
      [...recipe.entries].every((entry) => entry.kind !== 'policy' || isBuiltIn(entry)) &&
      spec.model === undefined &&
      !isBatched(planned);
    return [
      ...(await discrepancyBounds(rollout, sampling)),
      ...(await informationBounds(
        rollout,
        { information, benchmark, plainType: isPlain ? spec.type : undefined },
        sampling,
      )),
    ];
  };
  const policies = [];
  for (const [i, planned] of plan.policies.entries())
    policies.push({ ...result.policies[i], bounds: await boundsOf(planned) });
  const notices = result.trials > MOST_TRIALS ? ['Bounds come from the first 65,536 trials.'] : [];
  return { ...result, notices: [...result.notices, ...notices], information, policies };
}
