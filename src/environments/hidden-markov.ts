import { z } from 'zod';
import { asEnvironment, defineEnvironment, type Environment } from '../bandit/environment.ts';
import { total } from '../common/arrays.ts';
import { type Chain, longRunGivenMeans, longRunMeans, MOST_JOINT_STATES } from '../inference/chain.ts';
import { chainTensors } from '../inference/chain-filter.ts';
import { type Matrix, normalized, type Vector } from '../inference/matrix.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { armsField, probability } from '../params/schemas.ts';
import { ParamError, under } from '../params/validate.ts';
import { type Axis, constant, type State, table, type Tensor } from '../tensor/index.ts';
import { jumping, jumpsOf } from './expected-change.ts';
import { bernoulliRewards } from './rewards.ts';

const byState = <Entry extends z.ZodType>(entry: Entry) => z.array(entry).min(1).max(MOST_JOINT_STATES);
export const distributionField = byState(probability);
export const transitionField = byState(distributionField);

/** Probabilities typed to a few digits, such as three of 0.3333, are scaled to add up to 1. */
export function checkedDistribution(field: string, row: Vector, states: number): Vector {
  if (row.length !== states) throw new ParamError(field, `has ${row.length} entries, but there are ${states} states.`);
  if (Math.abs(total(row) - 1) > 1e-3)
    throw new ParamError(field, `adds up to ${Number(total(row).toPrecision(6))}, but must add up to 1.`);
  return normalized(row);
}

export function checkedTransition(transition: Matrix, states: number): Matrix {
  if (transition.length !== states)
    throw new ParamError('transition', `has ${transition.length} rows, but there are ${states} states.`);
  return transition.map((row, i) => checkedDistribution(`transition.${i + 1}`, row, states));
}

function checkedChain({ initial, transition, means, arms }: Chain): Chain {
  const states = means.length;
  return {
    arms,
    means,
    initial: checkedDistribution('initial', initial, states),
    transition: checkedTransition(transition, states),
  };
}

export function hiddenMarkovEnvironment(chains: readonly Chain[], arms: Axis, horizon: number): Environment {
  const { perArm, states, byState: tabulate, meansIn, drawFirst, drawNext } = chainTensors(chains, arms);
  const longRun = (of: (chain: Chain) => Matrix) => {
    if (!perArm) return table([states, arms], of(chains[0]).flat());
    const means = new Map(chains.map((chain) => [chain, of(chain)]));
    return tabulate((chain, state) => means.get(chain)?.[state]?.[0]);
  };
  return asEnvironment({
    arms,
    model: { kind: 'hidden-markov', chains },
    ...bernoulliRewards,
    ...jumping(
      chains.map((chain) => jumpsOf(chain, horizon)),
      horizon,
    ),
    init: drawFirst,
    means: (state) => meansIn(state),
    advance: (state, { random }) => drawNext(state, random),
    longRunMeans: (state) => meansIn(state, longRun(longRunMeans)),
    weakMeans: (state) => meansIn(state, longRun(longRunGivenMeans)),
    hiddenState: (state) => state,
  });
}

/** The first state of each of an environment's chains. If it does not say, that is the state with the nearest mean. */
export function hiddenStateOf(environment: Environment, first: State, chains: readonly Chain[]): Tensor {
  if (environment.hiddenState) return environment.hiddenState(first);
  const { means, states } = chainTensors(chains, environment.arms);
  return means
    .sub(environment.means(first, constant(0, 'int32')))
    .abs()
    .neg()
    .argMax(states);
}

export const hiddenMarkov = defineEnvironment({
  type: 'hidden-markov',
  example: {
    initial: [0.5, 0.5],
    transition: [
      [0.9, 0.1],
      [0.1, 0.9],
    ],
    means: [
      [0.9, 0.2],
      [0.1, 0.7],
    ],
  },
  summary: '0/1 rewards whose means follow a hidden Markov chain: one for all arms, or one for each.',
  formula: 'state ~ initial, then moves by transition every round; r ~ Bernoulli(means[state])',
  params: z.object({
    arms: armsField,
    initial: distributionField.optional().describe("the first state's distribution"),
    transition: transitionField.optional().describe("a row for each state: the next state's distribution"),
    means: byState(z.array(probability).min(1)).optional().describe('a row for each state, with a mean for each arm'),
    chains: z
      .array(z.strictObject({ initial: distributionField, transition: transitionField, means: distributionField }))
      .min(1)
      .optional()
      .describe('instead of those three: an independent chain for each arm, with a mean for each state'),
  }),
  create({ initial, transition, means, chains, ...params }, { horizon }) {
    const joint = Object.entries({ initial, transition, means });
    if (chains) {
      const [extra] = joint.filter(([, value]) => value);
      if (extra) throw new ParamError(extra[0], 'cannot be given together with chains.');
      const own = chains.map((chain, arm) =>
        under(`chains.${arm + 1}`, () =>
          checkedChain({ ...chain, means: chain.means.map((mean) => [mean]), arms: [arm] }),
        ),
      );
      return hiddenMarkovEnvironment(own, armsAxis(params.arms, { chains }), horizon);
    }
    if (!initial || !transition || !means) {
      throw new ParamError(
        joint.filter(([, value]) => !value)[0][0],
        'missing. Give initial, transition and means, or else chains.',
      );
    }
    const arms = armsAxis(params.arms, Object.fromEntries(means.map((row, i) => [`means.${i + 1}`, row])));
    return hiddenMarkovEnvironment(
      [checkedChain({ initial, transition, means, arms: means[0].map((_, arm) => arm) })],
      arms,
      horizon,
    );
  },
});
