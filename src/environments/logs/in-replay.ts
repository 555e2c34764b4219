// A log as rejection replay plays it: a pull takes place only if it is of the logged arm (Li, Chu, Langford and Wang, 2011).
import seedrandom from 'seedrandom';
import { asEnvironment, type Outcome } from '../../bandit/environment.ts';
import type { Observation } from '../../bandit/round.ts';
import { armsAxis } from '../../inference/per-arm.ts';
import { type Axis, axis, constant, intZeros, type Random, stack, table, Tensor } from '../../tensor/index.ts';
import { type Shuffle, shuffler } from '../data/shuffle.ts';
import type { eventsOf } from './events.ts';
import { type LogEnvironment, TRIALS_A_HALF } from './facts.ts';

const COINS = 2 ** 16;
let coins: Uint8Array | undefined;

/**
 * A random half of the events: those whose coin is heads, in a ring of coins that each group of trials enters elsewhere.
 * A user's events have one coin.
 */
function randomHalf(events: Axis, users?: Int32Array) {
  const toss = seedrandom('halves');
  coins ??= new Uint8Array(COINS).map(() => Number(toss() < 0.5));
  const ring = table([axis('coins', COINS)], coins);
  const ofUser =
    users &&
    table(
      [events],
      users.map((hash) => (hash ^ (hash >>> 16)) & (COINS - 1)),
      'int32',
    );
  return {
    init: (random: Random): Tensor => random.sharedUniform('half', Math.log2(TRIALS_A_HALF)).mul(COINS).toInt(),
    has: (entry: Tensor, event: Tensor): Tensor =>
      ring.at((ofUser?.at(event) ?? event.mod(COINS)).add(entry).mod(COINS)).greater(0),
  };
}

type Order = { block: Tensor; shuffle: Shuffle } | undefined;

/** The event of each round. Those from one of `starts` to the next come in a random order. */
function eventOrder(starts?: Int32Array) {
  if (!starts)
    return { init: (): Order => undefined, at: (_: Order, round: Tensor) => round, advance: (): Order => undefined };
  const edges = table([axis('blocks', starts.length, { resizable: true })], starts, 'int32');
  const { init, itemAt, renewed } = shuffler(
    starts.reduce((most, start, i) => Math.max(most, start - (starts[i - 1] ?? 0)), 1),
  );
  return {
    init: (random: Random): Order => ({ block: intZeros(), shuffle: init(random) }),
    at(order: Order, round: Tensor): Tensor {
      const { block, shuffle } = order as NonNullable<Order>;
      return edges
        .at(block)
        .add(itemAt(shuffle, round.sub(edges.at(block)), edges.at(block.add(1)).sub(edges.at(block))));
    },
    advance(order: Order, { round, random }: Outcome): Order {
      const { block, shuffle } = order as NonNullable<Order>;
      const ends = round.add(1).equal(edges.at(block.add(1)));
      return { block: block.add(ends.toInt()), shuffle: renewed(shuffle, ends, random) };
    },
  };
}

type Place = { order: Order; half: Tensor };

export function replayEnvironment(
  data: ReturnType<typeof eventsOf>,
  horizon: number,
  hasLives: boolean,
): LogEnvironment {
  const { armNames, segmentCount, lives, matchRate, notices, rewardSd } = data;
  const arms = armsAxis(armNames.length);
  const events = axis('events', data.arms.length, { resizable: true });
  const numbers = (list: ArrayLike<number>): Tensor => table([events], list);
  const indices = (along: Axis, list: Int32Array): Tensor => table([along], list, 'int32');
  const [shown, rewards] = [indices(events, data.arms), numbers(data.rewards)];
  const acceptance = data.acceptance && numbers(data.acceptance);
  const [segments, context] = [data.segments && indices(events, data.segments), data.context.map(numbers)];
  const life = hasLives ? { from: indices(arms, lives.from), to: indices(arms, lives.to) } : undefined;
  const [order, half] = [eventOrder(data.starts), randomHalf(events, data.users)];
  const observe = (state: Place, round: Tensor): Observation => {
    const event = order.at(state.order, round);
    const values = [...context.map((one) => one.at(event)), constant(1)];
    return {
      segment: segments?.at(event),
      context: context.length > 0 ? stack(axis('features', values.length), values) : undefined,
      available: life && round.greaterEqual(life.from).and(round.less(life.to)),
    };
  };
  const among = (isKept: (state: Place, event: Tensor) => Tensor | boolean) =>
    asEnvironment<Place>({
      ...{ arms, armNames, notices, ...data.facts, isMeasured: true, hidesMeans: true },
      segments: segmentCount === undefined ? undefined : axis('shown segments', segmentCount),
      init: (random) => ({ order: order.init(random), half: half.init(random) }),
      observe: segments || life || context.length > 0 ? observe : undefined,
      accepts({ state, round, arm, random }) {
        const event = order.at(state.order, round);
        const isAccepted = acceptance ? random.forRole('log').chance('accepted', acceptance.at(event)) : true;
        return arm.equal(shown.at(event)).and(isAccepted).and(isKept(state, event));
      },
      // Only a pull of the logged arm takes place, and it is credited with the event's reward.
      means: (state, round) => rewards.at(order.at(state.order, round)).broadcast(arms),
      reward: ({ mean }) => mean,
      advance: (state, outcome) => ({ ...state, order: order.advance(state.order, outcome) }),
    });
  // Matches are binomial, so the most is six standard deviations above their mean.
  const expected = horizon * (matchRate ?? 1);
  const mostMatches = Math.min(horizon, Math.ceil(expected + 6 * Math.sqrt(expected) + 6));
  return {
    ...among(() => true),
    halved: among((state, event) => half.has(state.half, event)),
    log: { method: 'replay', mostMatches, rewardSd, isBinary: data.facts.rewards === 'binary' },
  };
}
