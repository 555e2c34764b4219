import { z } from 'zod';
import { defineEnvironment } from '../bandit/environment.ts';
import { type RewardScale, spanOf } from '../bandit/scale.ts';
import { filled } from '../common/arrays.ts';
import { type Chain, longRunMeans, MOST_JOINT_STATES } from '../inference/chain.ts';
import { chainTensors, drawMove } from '../inference/chain-filter.ts';
import { dot, timesColumn } from '../inference/matrix.ts';
import { armsAxis, everyArm } from '../inference/per-arm.ts';
import { armsField, perArm, real } from '../params/schemas.ts';
import { ParamError, under } from '../params/validate.ts';
import { type Random, table, type Tensor } from '../tensor/index.ts';
import { clocked, clockField } from './clock.ts';
import { jumping, jumpsOf } from './expected-change.ts';
import { checkedTransition, transitionField } from './hidden-markov.ts';

const armChain = z.strictObject({
  states: z.array(real).min(1).max(MOST_JOINT_STATES).default([0, 1]),
  transition: transitionField,
  start: z.int().min(1).default(1),
});

function usualChain(arm: number, arms: number): z.output<typeof armChain> {
  const rise = (arm + 1) / (arms + 1);
  return { states: [0, 1], transition: [rise, 0.9 - 0.8 * rise].map((p) => [1 - p, p]), start: 1 };
}

function checkedChain({ states, transition, start }: z.output<typeof armChain>, arm: number): Chain {
  if (new Set(states.map(Math.fround)).size < states.length)
    throw new ParamError('states', 'must all differ, since a state is known by its reward.');
  if (start > states.length) throw new ParamError('start', `got ${start}, but there are ${states.length} states.`);
  const moves = checkedTransition(transition, states.length);
  return { arms: [arm], initial: moves[start - 1], transition: moves, means: states.map((reward) => [reward]) };
}

/** In each state, the expected next reward: the arm's mean. */
const meansOf = ({ transition, means }: Chain): number[] => timesColumn(transition, means.flat());

function scaleOf(chains: readonly Chain[]): RewardScale {
  const variances = chains.flatMap((chain) =>
    meansOf(chain).map((mean, state) =>
      dot(
        chain.transition[state],
        chain.means.map(([reward]) => (reward - mean) ** 2),
      ),
    ),
  );
  return {
    means: spanOf(chains.flatMap(meansOf)),
    noiseSd: Math.sqrt(spanOf(variances)[1]),
    rewards: spanOf(chains.flatMap(({ means }) => means.flat())),
  };
}

export const markov = defineEnvironment({
  type: 'markov',
  example: { arms: 4, clock: 'pulls' },
  summary: "Each arm's rewards are a Markov chain: its state is its last reward.",
  formula:
    'by default two states, 0 at first, with P(1 | 0) = i / (K + 1) and P(1 | 1) = 0.9 - 0.8 i / (K + 1) for arm i',
  source: 'Cortes et al., Section 3.1',
  params: z.object({
    arms: armsField,
    clock: clockField,
    chains: perArm(armChain)
      .optional()
      .describe("`states` are the rewards, `transition` has a row for each, and `start` is the first state's number"),
  }),
  create({ clock, chains: given, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { chains: given });
    const specs = given ? everyArm(given, arms.size) : filled(arms.size, (arm) => usualChain(arm, arms.size));
    const chains = specs.map((spec, arm) =>
      under(Array.isArray(given) ? `chains.${arm + 1}` : 'chains', () => checkedChain(spec, arm)),
    );
    const { targets, means: rewardOf, byState, transition } = chainTensors(chains, arms);
    const expectedOf = byState(
      ({ transition: moves, means }, state) => moves[state] && dot(moves[state], means.flat()),
    );
    const levels = specs.flatMap(({ states }) => states);
    const rewards = levels.every((level) => level === 0 || level === 1)
      ? 'binary'
      : levels.every((level) => level >= 0 && level <= 1)
        ? 'unit'
        : 'real';
    const starts = specs.map(({ start }) => start - 1);
    /** The move is drawn ahead of the pull, so that every arm has a reward ready. */
    const entering = (state: Tensor, own: (tensor: Tensor) => Tensor, random: Random) => {
      const next = drawMove(random, own(transition()).at({ states: state }), state, targets, []);
      return { mean: own(expectedOf).at({ states: state }), next, reward: own(rewardOf).at({ states: next }) };
    };
    const longRunFrom = (state: Tensor): Tensor => {
      const means = new Map(chains.map((chain) => [chain, longRunMeans(chain)]));
      return byState((chain, from) => means.get(chain)?.[from]?.[0]).at({ states: state });
    };
    const family = {
      name: 'markov' as const,
      arms: specs.map(({ states }, arm) => ({ rewards: states, start: starts[arm] })),
    };
    // Rested arms share the rounds.
    const moves = clock === 'pulls' ? Math.ceil(horizon / arms.size) : horizon;
    const jumps = chains.map((chain) =>
      jumpsOf(
        chain,
        moves,
        meansOf(chain).map((mean) => [mean]),
      ),
    );
    const share = moves / horizon;
    const change = jumping(
      jumps.map(({ chance, movement }) => ({ chance: share * chance, movement: share * movement })),
      horizon,
    );
    return clocked(
      clock,
      { arms, rewards, family, ...change, scale: rewards === 'real' ? scaleOf(chains) : undefined },
      {
        start: (random) => ({
          fixed: undefined,
          arms: entering(table([arms], starts, 'int32'), (tensor) => tensor, random.child('first', arms)),
        }),
        tick: ({ next }, { own, random }) => entering(next, own, random),
        reward: ({ state, arm }) => state.reward.at(arm),
        restless: {
          model: rewards === 'binary' ? { kind: 'hidden-markov', chains } : undefined,
          hiddenState: ({ next }) => next,
          longRunMeans: ({ next }) => longRunFrom(next),
          // The first means follow from the start, and show nothing of the first move.
          weakMeans: () => longRunFrom(table([arms], starts, 'int32')),
        },
      },
    );
  },
});
