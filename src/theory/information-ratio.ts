import type { Metric } from '../bandit/metric.ts';
import type { Benchmark } from '../bandit/regret.ts';
import { type Rollout, traceRounds } from '../bandit/rollout.ts';
import { filled, total } from '../common/arrays.ts';
import type { Filter } from '../inference/filter.ts';
import { filterFor } from '../inference/filters.ts';
import { averageCurves, type Estimate, type Sampling } from '../runtime/average.ts';
import {
  accumulate,
  runningSum,
  type RunningSum,
  type State,
  sumDifference,
  type Tensor,
  zeros,
} from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import type { Bound } from './bound.ts';
import type { Information } from './information.ts';
import { asRevealedArm, exactRounds } from './revealed-arm.ts';

const THEOREM = { name: 'Liu et al., Theorem 5', regret: 'infinite-past' };
const STATIONARY_FORM = { ...THEOREM, name: 'Liu et al., Theorem 5, stationary form' };

/** Past this horizon the ratio is read at every early round and then at even steps. */
const MOST_ROUNDS_READ = 8192;

/** The expected regret and information of a round, which stands for `rounds` of them. */
interface Reading {
  readonly rounds: number;
  readonly regret: Estimate;
  readonly information: number;
}

/** Gamma = E[regret]² / E[information], with 0/0 = 0. Squaring an estimate adds its variance, which is taken off. */
function ratioOf({ regret: { mean, se }, information }: Reading): number {
  if (information > 0) return (mean ** 2 - se ** 2) / information;
  return Math.abs(mean) <= 4 * se + 1e-6 ? 0 : Infinity;
}

/** Keeps the latest round's part of a benchmark. */
const withLatest = (benchmark: Benchmark): Benchmark<{ own: State; latest: Tensor }> => ({
  init: (start) => ({ own: benchmark.init(start), latest: zeros() }),
  update({ own }, round) {
    const next = benchmark.update(own, round);
    return { own: next, latest: sumDifference(benchmark.total(next), benchmark.total(own)) };
  },
  total: ({ own }) => benchmark.total(own),
});

/** Follows the policy's history with the true model's filter, whatever the policy believes. */
const informationMetric = (
  filter: Filter,
): Metric<{ belief: State; information: Tensor; mean: Tensor; worst: RunningSum }> => ({
  init: () => ({ belief: filter.init(), information: zeros(), mean: zeros(), worst: runningSum() }),
  update: ({ belief, worst }, { means, arm, reward }) => ({
    belief: filter.advance(filter.observe(belief, arm, reward)),
    information:
      filter
        .information?.(belief)
        .broadcast(...means.axes)
        .at(arm) ?? zeros(),
    mean: means.at(arm),
    worst: accumulate(worst, means.min()),
  }),
});

async function simulatedReadings(rollout: Rollout, filter: Filter, benchmark: Benchmark, sampling: Sampling) {
  const { horizon } = rollout;
  const half = MOST_ROUNDS_READ / 2;
  const rounds = filled(Math.min(horizon, MOST_ROUNDS_READ), (i) =>
    i < half || horizon <= MOST_ROUNDS_READ ? i + 1 : half + Math.ceil(((i + 1 - half) * (horizon - half)) / half),
  );
  const builder = new ProgramBuilder();
  const watched = withLatest(benchmark);
  const role = 'regret/infinite-past';
  const { metrics, expected } = traceRounds(rollout, builder, { [role]: watched, learner: informationMetric(filter) });
  const { [role]: oracle, learner } = metrics;
  const curves = {
    regret: oracle.latest.sub(learner.mean),
    information: learner.information,
    measured: sumDifference(watched.total(oracle), expected),
    most: sumDifference(watched.total(oracle), learner.worst),
  };
  const averages = await averageCurves(builder.finish(curves, rounds), sampling);
  return {
    readings: rounds.map((round, i): Reading => ({
      rounds: round - (rounds[i - 1] ?? 0),
      regret: averages.regret[i],
      information: averages.information[i].mean,
    })),
    measured: averages.measured[rounds.length - 1],
    most: averages.most[rounds.length - 1].mean,
    method: 'simulated' as const,
  };
}

function exactReadings({ environment, horizon }: Rollout, policyType: string) {
  const arm = asRevealedArm(environment);
  const rounds = arm && exactRounds(arm, policyType, horizon);
  if (!rounds) return undefined;
  const readings = rounds.map(({ benchmark, reward, information }): Reading => ({
    rounds: 1,
    regret: { mean: benchmark - reward, se: 0 },
    information,
  }));
  const measured = { mean: total(readings.map(({ regret }) => regret.mean)), se: 0 };
  return { readings, measured, most: horizon * (rounds[0].benchmark - arm.p * arm.known), method: 'exact' as const };
}

export interface RatioSetting {
  readonly information: Information;
  /** The infinite past's benchmark, or why there is none. */
  readonly benchmark: Benchmark | string;
  /** The policy's type, if it is a built-in one with nothing changed. Some have an exact recursion. */
  readonly plainType?: string;
}

/** Regret <= sqrt(V_T sum Gamma_t), and in a stationary bandit sqrt(max Gamma_t T H(theta)). */
export async function informationBounds(
  rollout: Rollout,
  { information, benchmark, plainType = '' }: RatioSetting,
  sampling: Sampling,
): Promise<Bound[]> {
  const none = (reason: string): Bound[] => [{ ...THEOREM, value: null, reason }];
  if (rollout.policy.knows?.some((told) => told === 'true means' || told === 'change times'))
    return none('It is for policies that learn from their rewards alone, and this one is an oracle.');
  const predictive = information.predictive ?? information.proposition1;
  if (predictive === null) return none('It needs a finite predictive information.');
  if (typeof benchmark === 'string') return none(benchmark);
  const filter = filterFor(rollout.environment.model, rollout.environment.arms);
  if (!filter?.information) return none('What a pull tells about later rewards has no closed form in this model.');
  const { readings, measured, most, method } =
    exactReadings(rollout, plainType) ?? (await simulatedReadings(rollout, filter, benchmark, sampling));
  const ratios = readings.map(ratioOf);
  if (ratios.includes(Infinity)) {
    return [
      {
        ...none('The information ratio is infinite: in some round the policy has regret and learns nothing.')[0],
        measured,
        method,
      },
    ];
  }
  const ratioSum = Math.max(0, total(ratios.map((ratio, i) => ratio * readings[i].rounds)));
  const informationSum = total(readings.map((reading) => reading.information * reading.rounds));
  const bound = (value: number, terms: Record<string, number>) => ({
    value,
    measured,
    vacuous: value > Math.max(0, most),
    method,
    terms,
  });
  const general = {
    ...THEOREM,
    ...bound(Math.sqrt(ratioSum * predictive), { firstRatio: ratios[0], ratioSum, informationSum, predictive }),
  };
  const { entropy } = information;
  if (entropy === null) return [general];
  const largestRatio = Math.max(0, ...ratios);
  return [
    general,
    { ...STATIONARY_FORM, ...bound(Math.sqrt(largestRatio * rollout.horizon * entropy), { largestRatio, entropy }) },
  ];
}
