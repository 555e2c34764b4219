import type { Environment } from '../bandit/environment.ts';
import { neverChanges } from '../bandit/facts.ts';
import type { Start } from '../bandit/metric.ts';
import { type Chi, defineRegret, NotApplicable, type RegretSetting, requireRestless } from '../bandit/regret.ts';
import { hiddenStateOf } from '../environments/hidden-markov.ts';
import { kalmanFilter } from '../inference/ar1.ts';
import { type BanditModel, simplified } from '../inference/bandit.ts';
import { LONGEST_PAST, longPast, movingChains, shortPast } from '../inference/burn-in.ts';
import { isReversible } from '../inference/chain.ts';
import type { Filter } from '../inference/filter.ts';
import { discreteFilter, FILTERED_MODELS, filterFor } from '../inference/filters.ts';
import { type State, where } from '../tensor/index.ts';
import { knowsMeans } from './dynamic.ts';
import { knowsLongRunMeans } from './long-run.ts';

const SOURCE = 'Liu, Kuang and Van Roy, Definition 14';
const needsFilter = new NotApplicable(`that needs a model with a filter: ${FILTERED_MODELS}`);

/** The environment cannot be run backwards. */
class NotReversible extends NotApplicable {}

const watchingAllArms = <Belief extends State>(
  filter: Filter<Belief>,
  init: (start: Start) => Belief,
): Chi<Belief> => ({
  notices: filter.notices,
  init,
  expectedRewards: (belief) => filter.mean(belief),
  learn: (belief, { rewards }) => filter.advance(filter.observeAll(belief, rewards)),
});

export const past = defineRegret({
  name: 'past',
  summary: "Against an oracle that has seen every arm's rewards since the first round.",
  formula: 'sum_t max_i E[r_i(t) | all rewards before t]',
  source: SOURCE,
  chi(environment) {
    requireRestless(environment);
    if (environment.model?.kind === 'schedule' || environment.family?.name === 'markov') return knowsMeans;
    const filter = filterFor(environment.model, environment.arms);
    if (!filter) throw needsFilter;
    return watchingAllArms(filter, () => filter.init());
  },
});

/** In a reversible chain the past of the first state is distributed as its future, so a short one is drawn as a look-ahead. */
function afterBurnIn(environment: Environment, model: BanditModel): Chi {
  const { arms, hiddenState } = environment;
  const filter = discreteFilter(model, arms);
  if (!filter || (model.kind !== 'modulated' && !hiddenState)) throw needsFilter;
  if (!movingChains(filter.chains).every(isReversible))
    throw new NotReversible('its chain is not reversible from its initial distribution, so it has no natural past');
  const short = shortPast(filter.chains, arms.size);
  const rounds = short ?? longPast(filter.chains);
  if (rounds > LONGEST_PAST)
    throw new NotApplicable(
      `its means are so slow to change, and so hard to tell apart, that the oracle would need over ${LONGEST_PAST} rounds of their past. The past regret is at most this one, and the dynamic regret at least`,
    );
  const chi = watchingAllArms(filter, ({ state, random }) => {
    const hidden = hiddenStateOf(environment, state, filter.chains);
    return short ? filter.givenFuture(filter.init(), hidden, random, rounds) : filter.givenPast(hidden, random, rounds);
  });
  const watching: Chi = chi;
  return {
    ...watching,
    expectedRewards: (belief, round) => where(filter.frozen, round.means, watching.expectedRewards(belief, round)),
  };
}

function knowsInfinitePast(environment: Environment, { isExactly }: RegretSetting): Chi {
  requireRestless(environment);
  const model = environment.model && simplified(environment.model);
  if (!model && neverChanges(environment)) return knowsMeans;
  if (isExactly('exchangeable') && environment.longRunMeans) return knowsLongRunMeans(environment);
  if (model?.kind === 'schedule')
    throw new NotReversible('a changing schedule is not reversible, so it has no natural past');
  if (!model) throw needsFilter;
  if (model.kind !== 'ar1') return afterBurnIn(environment, model);
  const filter = kalmanFilter(model, environment.arms);
  return watchingAllArms(filter, ({ means, random }) => filter.steadyState(means, random));
}

export const infinitePast = defineRegret({
  name: 'infinite-past',
  summary:
    "Against an oracle that has watched every arm for ever. It is consistent with conventional regret in the paper's families.",
  formula: 'sum_t max_i E[r_i(t) | all rewards from minus infinity to t - 1]',
  source: SOURCE,
  chi: knowsInfinitePast,
});

export const future = defineRegret({
  name: 'future',
  summary:
    'Against an oracle that knows all later rewards. In a reversible bandit it is worth as much as the infinite past.',
  formula: 'sum_t max_i E[r_i(t) | all rewards after t]',
  source: SOURCE,
  chi(environment, setting) {
    if (environment.model?.kind === 'schedule') return knowsMeans;
    try {
      return knowsInfinitePast(environment, setting);
    } catch (error) {
      if (!(error instanceof NotReversible)) throw error;
      throw new NotApplicable(
        'it is computed by reversing time, and this chain is not reversible from its initial distribution',
      );
    }
  },
});
