// Turns a policy's scores, or the arm that it names, into the arms that are pulled.
import { describeAxes, hasAxis } from '../tensor/axis.ts';
import {
  type Axis,
  constant,
  intZeros,
  loop,
  ModelError,
  type Random,
  sizeOf,
  Tensor,
  when,
  where,
} from '../tensor/index.ts';
import { untyped } from '../tensor/tensor.ts';
import { coerce, indexInto, requireWithin } from '../tensor/typing.ts';
import { conform } from './rewards.ts';
import type { Action, Decision } from './round.ts';

const FEW_ARMS = 16;

/** The k-th of the n arms that share the top score, for a uniform k. */
function uniformAmongBest(score: Tensor, arms: Axis, random: Random, isSeldomTied: boolean): Tensor {
  const rank = score.equal(score.max()).cumSum();
  const tied = rank.at(sizeOf(arms).sub(1));
  const kth = (k: Tensor): Tensor => rank.lessEqual(k).sum();
  const draw = (): Tensor => random.integer('arm', tied);
  // All three forms give the same arm. Where ties are rare, the ranks are computed only in rounds that have one.
  if (arms.size <= FEW_ARMS) return when(tied.greater(1), () => kth(draw()), score.argMax());
  if (isSeldomTied) return when(score.secondMax().equal(score.max()), () => kth(draw()), score.argMax());
  return kth(when(tied.greater(1), draw, constant(0, 'int32')));
}

/** A uniform draw among some arms, given how many of them there are up to and including each arm. */
export function drawnByRank(rank: Tensor, random: Random): Tensor {
  const tied = rank.at(sizeOf(rank.axes[0]).sub(1));
  return rank.lessEqual(random.integer('arm', tied)).sum();
}

/**
 * Scores are raised to the first of these, and unavailable arms get the second. Arms already picked in a round get
 * -Infinity.
 */
const [LEAST_SCORE, UNAVAILABLE] = [-3e38, -3.2e38];

/** Scores under which an arm that cannot be pulled comes last. */
export function offered(score: Tensor, { observation, plays }: Pick<Decision, 'observation' | 'plays'>): Tensor {
  const raised = constant(LEAST_SCORE).maximum(score);
  return observation?.available ? where(observation.available, raised, UNAVAILABLE) : plays ? raised : score;
}

/** Pulls the available arm with the highest score, or as many as there are plays, under the experiment's tie rule. */
export function highest(given: Tensor, decision: Decision, { isSeldomTied = false } = {}): Action {
  const { random, ties, plays } = decision;
  const what = 'the result of score()';
  const node = coerce(untyped(given, what), 'float32', what);
  if (node.axes.length === 0) throw new ModelError(`${what} must have a value for each arm, but has one for all`, node);
  const arms = node.axes.find(({ name }) => name === 'arms');
  if (!arms) throw new ModelError(`${what} must have the arms' axis, but has ${describeAxes(node.axes)}`, node);
  const score = offered(conform(given, [arms], what), decision);
  const top = (among: Tensor): Tensor =>
    ties === 'first'
      ? among.argMax()
      : inRange(arms, uniformAmongBest(among, arms, random.forRole('ties'), isSeldomTied));
  const record = { fromNaN: score.anyNaN(), scores: () => conform(given, [arms], what) };
  if (!plays) return { arm: top(score), ...record };
  const { taken } = loop({
    times: plays.size,
    init: { rest: score, taken: intZeros(plays) },
    step: ({ rest, taken }, play) => ({ rest: rest.setAt(top(rest), -Infinity), taken: taken.setAt(play, top(rest)) }),
  });
  return { arm: taken, ...record };
}

/** The arm itself if it can be pulled, and otherwise one drawn uniformly from those that can. */
export function orAnyAvailable(arm: Tensor, available: Tensor, random: Random): Tensor {
  const [arms] = available.axes;
  return inRange(
    arms,
    when(available.at(arm).not(), () => drawnByRank(available.cumSum(), random.child('instead')), arm),
  );
}

export const inRange = (arms: Axis, arm: Tensor): Tensor => new Tensor(indexInto(arms, arm.node));

/** The action's arm, as an int32 with the right axes. */
export function chosenArm({ arm }: Action, plays?: Axis): Tensor {
  const what = 'the result of choose()';
  const node = coerce(untyped(arm, what), 'int32', what);
  if (plays && !hasAxis(node.axes, plays))
    throw new ModelError(
      `it picks one arm, and plays is ${plays.size}. Several plays need a policy that scores the arms, or one with a form for them`,
    );
  requireWithin(node, plays ? [plays] : [], what);
  return new Tensor(node);
}
