import { hasAxis } from '../tensor/axis.ts';
import { type Axis, iota, loop, type Random, type State, Tensor, where, zeros } from '../tensor/index.ts';
import { untyped } from '../tensor/tensor.ts';
import { coerce, spread } from '../tensor/typing.ts';
import type { Environment } from './environment.ts';
import type { BanditFacts } from './facts.ts';

/** Checks that a model's function returned float32 with exactly these axes. */
export const conform = (value: Tensor, axes: Axis[], what: string): Tensor =>
  new Tensor(spread(coerce(untyped(value, what), 'float32', what), axes, what));

export const meansOf = (environment: Environment, state: State, round: Tensor): Tensor =>
  conform(environment.means(state, round), [environment.arms], 'the result of means()');

/** Whether each arm changes between a round and the next. */
export function changesIn(environment: Environment, state: State, next: State, round: Tensor): Tensor {
  const { arms, segments } = environment;
  const changed = environment.changed?.(state, next, round);
  if (!changed) return meansOf(environment, next, round.add(1)).notEqual(meansOf(environment, state, round));
  return (segments && hasAxis(changed.axes, segments) ? changed.any(segments) : changed).broadcast(arms);
}

/** A reward from every arm: one row of the table R of Liu et al. */
export function everyReward(environment: Environment, state: State, round: Tensor, random: Random): Tensor {
  const { arms } = environment;
  const pull = {
    state,
    round,
    arm: iota(arms),
    mean: meansOf(environment, state, round),
    random: random.child('all', arms),
  };
  return conform(environment.reward(pull), [arms], 'the result of reward() for all arms');
}

/** Adds up what has a value for each of a round's pulls. */
export const overPlays = ({ plays }: BanditFacts, value: Tensor): Tensor => (plays ? value.sum(plays) : value);

/** The most that a round's pulls could take of the arms' values: the highest, or the sum of the `plays` highest. */
export function bestTotal({ arms, plays }: BanditFacts, values: Tensor, available?: Tensor): Tensor {
  const offered = (available ? where(available, values, -Infinity) : values).broadcast(arms);
  const highest = (rest: Tensor): Tensor =>
    available ? where(rest.max().equal(-Infinity), 0, rest.max()) : rest.max();
  if (!plays) return highest(offered);
  return loop({
    times: plays.size,
    init: { rest: offered, total: zeros() },
    step: ({ rest, total }) => ({ rest: rest.setAt(rest.argMax(), -Infinity), total: total.add(highest(rest)) }),
  }).total;
}
