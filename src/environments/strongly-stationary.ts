import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { specField } from '../params/schemas.ts';
import { ParamError, under } from '../params/validate.ts';
import { constant, loop, type Random, sizeOf, type State, type Tensor, zeros } from '../tensor/index.ts';
import { gapsIn } from './expected-change.ts';

export const stronglyStationary = defineEnvironment({
  type: 'strongly-stationary',
  example: { of: 'liu-example-8' },
  summary: 'The strongly stationary bandit that is equivalent to a stationary one.',
  formula: "arm a's reward in round n + 1 is the original's reward for arm a in round nK + a",
  source: 'Liu, Kuang and Van Roy, Theorems 3 and 4',
  params: z.object({
    of: specField.describe('the original bandit; the result is equivalent to it only if it is stationary'),
  }),
  create({ of }, { horizon, environment }) {
    const build = (rounds: number) => under('of', () => environment(of, Math.min(rounds, LIMITS.horizon)));
    const { arms, rested } = build(horizon);
    if (rested) throw new ParamError('of', 'has rested arms, which have no table of rewards to rearrange.');
    if ((horizon + 1) * arms.size > LIMITS.horizon)
      throw new ParamError('of', `needs horizon × arms below ${LIMITS.horizon}. Lower the horizon.`);
    const original = build((horizon + 1) * arms.size);
    const { longRunMeans } = original;
    /** Runs K rounds of the original, pulling each arm once. */
    const nextRound = (first: State, round: Tensor, random: Random) =>
      loop({
        times: arms.size,
        init: { original: first, means: zeros(arms), rewards: zeros(arms) },
        step({ original: state, means, rewards }, arm) {
          const own = round.mul(sizeOf(arms)).add(arm);
          const mean = original.means(state, own).broadcast(arms).at(arm);
          const reward = original.reward({ state, round: own, arm, mean, random: random.child('reward') });
          const next = original.advance?.(state, { round: own, arm, reward, random: random.child('step') }) ?? state;
          return { original: next, means: means.setAt(arm, mean), rewards: rewards.setAt(arm, reward) };
        },
      });
    return asEnvironment({
      arms,
      armNames: original.armNames,
      rewards: original.rewards,
      noiseSd: original.noiseSd,
      scale: original.scale,
      isMeasured: original.isMeasured,
      changes: original.changes && Math.min(gapsIn(horizon), original.changes),
      variation: original.variation,
      init: (random) => nextRound(original.init(random), constant(0, 'int32'), random),
      means: ({ means }) => means,
      reward: ({ state, arm }) => state.rewards.at(arm),
      advance: (state, { round, random }) => nextRound(state.original, round.add(1), random),
      longRunMeans: longRunMeans && ((state) => longRunMeans(state.original)),
      weakMeans: original.weakMeans && 'unknown',
    });
  },
});
