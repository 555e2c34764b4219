import { z } from 'zod';
import { unspread } from '../bandit/complete.ts';
import { asPolicy, type Policy, type PolicySetting } from '../bandit/policy.ts';
import { atRoundEnd, type Feedback } from '../bandit/round.ts';
import { atArm } from '../inference/per-arm.ts';
import { orAuto, probability } from '../params/schemas.ts';
import {
  accumulate,
  accumulateAt,
  type Axis,
  axis,
  changedAt,
  dot,
  intZeros,
  iota,
  mapState,
  param,
  type RunningSum,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import { type Conjugate, priorFields, samplingFrom, withConjugate } from './parts/conjugate.ts';
import { rewardSums } from './parts/memory.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const FLAT = 1;

const params = priorFields(FLAT).extend({
  scope: z.enum(['global', 'local']).default('global').describe('whether all arms change together, or each by itself'),
  runs: z.int().min(2).max(1024).default(16).describe('the most times of the last change that are kept in mind'),
  hazard: orAuto(probability).describe(
    'the chance of a change in a round; `auto` is (1 + the changes believed so far) / (T + t)',
  ),
});

/** A run is the rounds since one possible last change. */
type Filter = {
  /** The chance of a change since the filter last learnt. */
  fresh: Tensor;
  /** By run: its probability, the changes before it, and its place in the order of birth, or 0 in an unused slot. */
  weight: Tensor;
  changes: Tensor;
  born: Tensor;
  samples: { count: Tensor; total: RunningSum };
};

/** Above any `born`. */
const UNBORN = 2 ** 24;

/**
 * Starts a run for a change since the last sample, in the place of the lightest run. That one's weight goes to the next
 * younger, which knows nearly the same: to discard it would lose a change that is spread over many runs.
 */
function grown(filter: Filter, runs: Axis): Filter {
  const { fresh, changes, born, samples } = filter;
  const weight = filter.weight.mul(fresh.oneMinus());
  const oldestOfLightest = where(weight.equal(weight.min()), born, UNBORN);
  const slot = oldestOfLightest.neg().argMax();
  const heirBorn = where(born.greater(born.at(slot)), born, UNBORN).min();
  const [left, isNew] = [weight.at(slot), iota(runs).equal(slot)];
  return {
    fresh: zeros(),
    weight: where(
      isNew,
      fresh.add(where(heirBorn.equal(UNBORN), left, 0)),
      weight.add(where(born.equal(heirBorn), left, 0)),
    ),
    changes: where(isNew, dot(filter.weight, changes, runs).add(1), changes),
    // The places close up, so they never grow past the number of runs.
    born: where(isNew, born.max().add(1), born).sub(
      born.greater(born.at(slot)).or(isNew).and(born.at(slot).greater(0)).toInt(),
    ),
    samples: mapState(samples, (sums) => sums.setAt({ runs: slot }, 0)),
  };
}

function filtering(
  model: Conjugate,
  setting: PolicySetting,
  { scope, hazard, ...given }: z.output<typeof params>,
): Policy {
  const { arms, horizon } = setting;
  const [runs, filters] = [axis('runs', given.runs), scope === 'local' ? [arms] : []];
  const empty = (): Filter['samples'] => ({ count: zeros(arms, runs), total: rewardSums(setting, runs) });
  const isFirst = iota(runs)
    .equal(0)
    .broadcast(...filters, runs);
  const init = (): Filter => ({
    ...{ fresh: zeros(...filters), weight: isFirst.toFloat(), changes: zeros(...filters, runs) },
    ...{ born: intZeros(...filters, runs).add(isFirst.toInt()), samples: empty() },
  });

  function learnt(before: Filter, feedback: Feedback): Filter {
    const filter = whereState(before.fresh.greater(0), grown(before, runs), before);
    const [{ count, total }, { arm, reward }] = [filter.samples, feedback];
    const own = { count: atArm(count, arm), total: atArm(total.value, arm) };
    // Only the runs that have weight set the scale, so that the weights cannot all underflow.
    const logs = where(filter.weight.greater(0), model.logPredictive(own, feedback), -Infinity);
    const weight = filter.weight.mul(model.predictive?.(own, feedback) ?? logs.sub(logs.max()).exp());
    const samples =
      scope === 'local'
        ? { count: count.add(1), total: accumulate(total, reward) }
        : { count: count.addAt({ arms: arm }, 1), total: accumulateAt(total, { arms: arm }, reward) };
    return { ...filter, weight: weight.div(weight.sum()), samples };
  }

  function aged(filter: Filter, feedback: Feedback): Filter {
    const rounds = feedback.round.toFloat().add(param(horizon + 1));
    const chance =
      hazard === 'auto' ? dot(filter.weight, filter.changes, runs).add(1).div(rounds).minimum(1) : param(hazard);
    return {
      ...filter,
      fresh: atRoundEnd(feedback, filter.fresh.add(filter.fresh.oneMinus().mul(chance)), filter.fresh),
    };
  }

  return asPolicy<Filter>({
    init,
    ...samplingFrom(model, ({ fresh, weight, samples }: Filter, { random }) => {
      const [hasChanged, run] = [random.chance('changed', fresh), random.categorical('run', weight, runs)];
      const ofRun = (sums: Tensor): Tensor => where(hasChanged, 0, sums.at({ runs: run }));
      return { count: ofRun(samples.count), total: ofRun(samples.total.value) };
    }),
    learn: (state, feedback) =>
      aged(
        scope === 'local'
          ? changedAt(state, arms, feedback.arm, (own) => learnt(own, feedback))
          : learnt(state, feedback),
        feedback,
      ),
    skip: aged,
    forget: (state, forgotten) =>
      scope === 'local' || unspread(forgotten).axes.length === 0
        ? whereState(unspread(forgotten), init(), state)
        : { ...state, samples: whereState(forgotten, empty(), state.samples) },
    restartsAtZero: true,
  });
}

export const changePointThompson = defineUnitPolicy({
  type: 'change-point-thompson',
  summary: 'Thompson sampling from the samples since the last change, whose time is drawn from its posterior.',
  formula: 'Bayesian online change-point detection, pruned to `runs` by merging the lightest into the next younger',
  source: 'Mellor and Shapiro, 2013; Alami, Maillard and Féraud, 2017. `auto` and the pruning are ours',
  params,
  create: (given, setting) => withConjugate(given, setting, FLAT, (model) => filtering(model, setting, given)),
});
