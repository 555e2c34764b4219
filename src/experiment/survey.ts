// What the policies' defaults need of an environment that does not state it, measured on a few trials of uniform play.
import { complete } from '../bandit/complete.ts';
import type { Environment } from '../bandit/environment.ts';
import type { BanditFacts } from '../bandit/facts.ts';
import type { Metric } from '../bandit/metric.ts';
import { traceRounds } from '../bandit/rollout.ts';
import { normalScale, type RewardScale, spanOf, widthOf } from '../bandit/scale.ts';
import { average } from '../common/arrays.ts';
import { type Change, diffusing, expectedChange } from '../environments/expected-change.ts';
import { philoxKey } from '../runtime/seed.ts';
import { runNow } from '../runtime/wasm/run-now.ts';
import { accumulate, constant, type RunningSum, runningSum, type Tensor, where } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';

const TRIALS = 16;
/** Rounds times arms in a trial, which keeps this to a fraction of a second. */
const MOST_REWARDS = 2 ** 20;

const ENDS = ['lowMean', 'highMean', 'lowReward', 'highReward'] as const;
/** Totals over the rounds. A round's step is its largest change in any mean. */
const TOTALS = ['squaredNoise', 'changes', 'steps', 'squaredSteps'] as const;
type End = (typeof ENDS)[number];
type Total = (typeof TOTALS)[number];

type Seen = { ends: Record<End, Tensor>; totals: Record<Total, RunningSum>; last: Tensor; hasChanged: Tensor };

const surveyor: Metric<Seen> = {
  init: ({ means }) => ({
    ends: { lowMean: means.min(), highMean: means.max(), lowReward: means.min(), highReward: means.max() },
    totals: { squaredNoise: runningSum(), changes: runningSum(), steps: runningSum(), squaredSteps: runningSum() },
    last: means,
    hasChanged: constant(false),
  }),
  update({ ends, totals, last, hasChanged }, { means, rewards, changes }) {
    // Means that only move with what is shown have not changed.
    const step = where(hasChanged, means.sub(last).abs().max(), 0);
    return {
      ends: {
        lowMean: ends.lowMean.minimum(means.min()),
        highMean: ends.highMean.maximum(means.max()),
        lowReward: ends.lowReward.minimum(rewards.min()),
        highReward: ends.highReward.maximum(rewards.max()),
      },
      totals: {
        squaredNoise: accumulate(totals.squaredNoise, rewards.sub(means).square().sum()),
        changes: accumulate(totals.changes, hasChanged.toFloat()),
        steps: accumulate(totals.steps, step),
        squaredSteps: accumulate(totals.squaredSteps, step.square()),
      },
      last: means,
      hasChanged: changes.any(),
    };
  },
};

/** Each quantity's value in each trial. */
type Findings = Record<End | Total, number[]>;

function findingsIn(environment: Environment, rounds: number): Findings {
  const policy = complete({
    init: () => undefined,
    score: (_, { random }) => random.uniform('order', environment.arms),
  });
  const builder = new ProgramBuilder();
  const rollout = { label: 'uniform', environment, policy, horizon: rounds, ties: 'first' as const };
  const { ends, totals } = traceRounds(rollout, builder, { surveyor }).metrics.surveyor;
  const curves = [
    ...ENDS.map((name) => [name, ends[name]] as const),
    ...TOTALS.map((name) => [name, totals[name].value] as const),
  ];
  // The seed is fixed, so that an experiment's own seed changes no tuning.
  const values = runNow(builder.finish(Object.fromEntries(curves), [rounds]), philoxKey('survey'), TRIALS);
  return Object.fromEntries(curves.map(([name], i) => [name, Array.from(values[i])])) as Findings;
}

function scaleIn(found: Findings, { arms, noiseSd }: BanditFacts, rounds: number): RewardScale {
  const means = spanOf([...found.lowMean, ...found.highMean]);
  if (noiseSd !== undefined) return normalScale(means, noiseSd);
  const rewards = spanOf([...found.lowReward, ...found.highReward]);
  return { means, noiseSd: Math.sqrt(average(found.squaredNoise) / (rounds * arms.size)), rewards };
}

/** Changes in most rounds are drift. At least 1 is given, since a few trials cannot show that none is possible. */
function changeIn(found: Findings, rounds: number, horizon: number): Change {
  const [changes, steps, squaredSteps] = [found.changes, found.steps, found.squaredSteps].map(
    (totals) => (average(totals) * horizon) / rounds,
  );
  if (changes <= horizon / 2) return expectedChange(Math.max(1, changes), steps);
  const width = widthOf(spanOf([...found.lowMean, ...found.highMean]));
  // The means are taken as spread evenly over their range.
  const drift = diffusing(squaredSteps, width ** 2 / 12);
  return expectedChange(Math.max(1, Math.min(changes, drift.changes)), Math.max(width, drift.variation));
}

/** The environment with a scale, changes and a variation, where it needs them and states none. */
export function surveyed(environment: Environment, horizon: number): Environment {
  const { arms, rewards, scale, changes, variation } = environment;
  const lacksScale = rewards === 'real' && !scale;
  const lacksChange = changes === undefined || (changes > 0 && variation === undefined);
  if (!lacksScale && !lacksChange) return environment;
  const rounds = Math.min(horizon, Math.ceil(MOST_REWARDS / arms.size));
  const found = findingsIn(environment, rounds);
  // The run itself says which mean or reward is not finite.
  if (!Object.values(found).flat().every(Number.isFinite)) return environment;
  const change = changeIn(found, rounds, horizon);
  return {
    ...environment,
    ...(lacksScale && { scale: scaleIn(found, environment, rounds) }),
    ...(lacksChange && { changes: changes ?? change.changes, variation: variation ?? change.variation }),
  };
}
