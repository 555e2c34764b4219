import type { Environment } from '../bandit/environment.ts';
import { neverChanges } from '../bandit/facts.ts';
import { asChi, type Chi, defineRegret, NotApplicable, requireRestless } from '../bandit/regret.ts';
import { knowsMeans } from './dynamic.ts';

export function knowsLongRunMeans(environment: Environment): Chi {
  requireRestless(environment);
  const { longRunMeans } = environment;
  if (!longRunMeans) throw new NotApplicable('it defines no long-run means');
  return asChi({ init: ({ state }) => longRunMeans(state), expectedRewards: (means) => means });
}

const TOLD_MORE = 'knows the whole first state, which the first means may not show here, so it may be too high.';

function knowsFirstMeans(environment: Environment): Chi {
  const { weakMeans } = environment;
  const knowsState = knowsLongRunMeans(environment);
  if (weakMeans === 'unknown') return { ...knowsState, notices: [TOLD_MORE] };
  return weakMeans ? { ...knowsState, init: ({ state }) => weakMeans(state) } : knowsState;
}

export const weak = {
  ...defineRegret({
    name: 'weak',
    summary: "Against the one arm that is best in the long run, given the first round's means.",
    formula: 'T max_i lim (1/H) sum_t E[r_i(t) | first means]',
    source: 'Liu, Kuang and Van Roy, Existing Definition 3',
    chi: knowsFirstMeans,
  }),
  conditionsOnChi: false,
};

export const conventional = defineRegret({
  name: 'conventional',
  summary: 'Against the arm with the highest long-run mean. Only a stationary bandit has it.',
  formula: 'T max_i lim (1/H) sum_t r_i(t)',
  source: 'Liu, Kuang and Van Roy, Section 3.1',
  chi(environment, { isExactly }) {
    requireRestless(environment);
    if (neverChanges(environment) && !environment.model) return knowsMeans;
    const stationary = isExactly('stationary');
    if (stationary) return knowsLongRunMeans(environment);
    throw new NotApplicable(
      stationary === false
        ? 'it is not stationary (see driftarm classify)'
        : 'it cannot be shown exactly to be stationary',
    );
  },
});
