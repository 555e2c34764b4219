import seedrandom from 'seedrandom';
import { z } from 'zod';
import { type EnvironmentSetting, type Outcome, asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { TRIALS_A_HALF } from '../bandit/matching.ts';
import type { Observation } from '../bandit/round.ts';
import { LIMITS } from '../common/limits.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { probability } from '../params/schemas.ts';
import { type Axis, type Random, Tensor, axis, constant, intZeros, stack, table } from '../tensor/index.ts';
import { eventsOf } from './data/events.ts';
import { columnField } from './data/header.ts';
import { horizonNotices } from './data/horizon.ts';
import { type Shuffle, shuffler } from './data/shuffle.ts';
import { DATE_ORDERS } from './data/times.ts';

const column = (what: string) => columnField.optional().describe(what);

const params = z.object({
  file: z.string().min(1).describe('a CSV file with a row for each event, or with `count` for many'),
  arm: column('the column of the arm that was shown, by name or number; required'),
  reward: column('the column of rewards: numbers, True and False, or yes and no; required'),
  time: column("a column that orders the rows; by default the file's order"),
  dates: z.enum(DATE_ORDERS).optional().describe('how to read 01/02/2025, where the order of the rows depends on it'),
  count: column(
    'the number of events that a row stands for, of which `reward` succeeded; those of equal time are shuffled',
  ),
  propensity: column("the probability with which the logged arm was chosen; by default the arm's share of the log"),
  segment: column('a column of segments, shown to the policy'),
  context: z
    .union([columnField, z.array(columnField).min(1).max(LIMITS.dimensions)])
    .optional()
    .describe('columns of numbers, shown to the policy as they are'),
  share: z
    .tuple([probability, probability])
    .refine(([from, to]) => from < to, 'must be [from, to], with from below to.')
    .optional()
    .describe('the stretch of the events to replay; [0.5, 1] is the later half'),
  lifetimes: z
    .enum(['always', 'logged'])
    .default('always')
    .describe('`logged`: an arm is available only from its first event to its last'),
  header: z.boolean().optional().describe('whether the first row holds names; needed only if it holds values'),
});

function logIn(
  {
    file: name,
    lifetimes,
    share,
    context,
    arm,
    reward,
    time,
    dates,
    count,
    propensity,
    segment,
    header,
  }: z.output<typeof params>,
  { open }: Pick<EnvironmentSetting, 'open'>,
) {
  const file = open(name, LIMITS.logBytes);
  const request = { arm, reward, time, dates, count, propensity, segment, header, context: [context ?? []].flat() };
  return file.remember([request, lifetimes, share], () => eventsOf(file, request, lifetimes === 'logged', share));
}

const COINS = 2 ** 16;
let coins: Uint8Array | undefined;

/** A random half of the events: those whose coin is heads, in a ring of coins that each group of trials enters elsewhere. */
function randomHalf() {
  const toss = seedrandom('halves');
  coins ??= new Uint8Array(COINS).map(() => Number(toss() < 0.5));
  const ring = table([axis('coins', COINS)], coins);
  return {
    init: (random: Random): Tensor => random.sharedUniform('half', Math.log2(TRIALS_A_HALF)).mul(COINS).toInt(),
    has: (entry: Tensor, event: Tensor): Tensor => ring.at(event.mod(COINS).add(entry).mod(COINS)).greater(0),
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

export const log = defineEnvironment({
  type: 'log',
  example: {
    file: 'examples/shop-log.csv',
    arm: 'banner',
    reward: 'clicks',
    count: 'views',
    time: 'date',
    segment: 'device',
  },
  summary: 'What a policy would have earned on your own traffic, by replaying a log of events or a daily report.',
  formula:
    "a round counts if the policy picks the logged arm, and then with probability least propensity / propensity; otherwise the policy's clock stands still",
  source: 'Li, Chu, Langford and Wang, 2011',
  params,
  defaults: { horizon: 'all', regret: [] },
  rounds: (given, setting) => logIn(given, setting).arms.length,
  create(given, setting) {
    const { horizon } = setting;
    const { armNames, segmentNames, lives, matchRate, ...data } = logIn(given, setting);
    const arms = armsAxis(armNames.length);
    const events = axis('events', data.arms.length, { resizable: true });
    const notices = [...data.notices, ...horizonNotices(horizon, events.size, `events of ${given.file}`)];
    const numbers = (list: Float32Array): Tensor => table([events], list);
    const indices = (along: Axis, list: Int32Array): Tensor => table([along], list, 'int32');
    const [shown, rewards, acceptance] = [
      indices(events, data.arms),
      numbers(data.rewards),
      data.acceptance && numbers(data.acceptance),
    ];
    const [segments, context] = [data.segments && indices(events, data.segments), data.context.map(numbers)];
    const life =
      given.lifetimes === 'logged' ? { from: indices(arms, lives.from), to: indices(arms, lives.to) } : undefined;
    const [order, half] = [eventOrder(data.starts), randomHalf()];
    const expected = horizon * (matchRate ?? 1);
    type Place = { order: Order; half: Tensor };
    const observe = (state: Place, round: Tensor): Observation => {
      const event = order.at(state.order, round);
      return {
        segment: segments?.at(event),
        context:
          context.length > 0
            ? stack(
                axis('features', context.length),
                context.map((one) => one.at(event)),
              )
            : undefined,
        available: life && round.greaterEqual(life.from).and(round.less(life.to)),
      };
    };
    return asEnvironment<Place>({
      arms,
      armNames,
      notices,
      ...data.facts,
      isMeasured: true,
      // Matches are binomial, so this is six standard deviations above their mean.
      replay: {
        mostMatches: Math.min(horizon, Math.ceil(expected + 6 * Math.sqrt(expected) + 6)),
        rewardSd: data.rewardSd,
        isBinary: data.facts.rewards === 'binary',
      },
      segments: segmentNames && axis('shown segments', segmentNames.length),
      init: (random) => ({ order: order.init(random), half: half.init(random) }),
      observe: segments || life || context.length > 0 ? observe : undefined,
      logged(state, round, random) {
        const event = order.at(state.order, round);
        return {
          arm: shown.at(event),
          reward: rewards.at(event),
          isAccepted: acceptance ? random.chance('accepted', acceptance.at(event)) : constant(true),
          isInHalf: half.has(state.half, event),
        };
      },
      means: (state, round) => rewards.at(order.at(state.order, round)).broadcast(arms),
      reward: ({ mean }) => mean,
      advance: (state, outcome) => ({ ...state, order: order.advance(state.order, outcome) }),
    });
  },
});
