import { z } from 'zod';
import { defineEnvironment, type EnvironmentSetting } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { probability } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { columnField } from './data/header.ts';
import { horizonNotices } from './data/horizon.ts';
import { DATE_ORDERS } from './data/times.ts';
import { contextCodes, MOST_CONTEXTS } from './logs/cells.ts';
import { eventsOf } from './logs/events.ts';
import { replayEnvironment } from './logs/in-replay.ts';
import { prepareWorlds, worldsEnvironment } from './logs/in-worlds.ts';
import { inFixedOrder } from './logs/order.ts';
import { readLog } from './logs/read-log.ts';
import { shareOf } from './logs/share.ts';

const column = (what: string) => columnField.optional().describe(what);
const columnOrNone = (what: string) =>
  z
    .union([columnField, z.literal(false)])
    .optional()
    .describe(what);
const columns = (least: number, what: string) =>
  z
    .union([
      columnField,
      z
        .array(columnField)
        .min(least)
        .max(LIMITS.dimensions - 1),
    ])
    .optional()
    .describe(what);

const params = z.object({
  file: z
    .string()
    .min(1)
    .describe('a CSV, JSON Lines or Parquet file with a row for each event, or with `count` for many'),
  arm: column('the column of the arm that was shown, by name or number; required'),
  reward: column('the column of rewards: numbers, True and False, or yes and no; required'),
  time: column("a column that orders the rows; by default the file's order. Events of equal time are shuffled"),
  dates: z.enum(DATE_ORDERS).optional().describe('how to read 01/02/2025, where the order of the rows depends on it'),
  count: column('the number of events that a row stands for, of which `reward` succeeded'),
  propensity: columnOrNone(
    "the chance that the logged arm had; by default a column of that name, or else the arm's share of the events around it",
  ),
  user: columnOrNone(
    'a column of ids, for intervals that allow for repeat visits; by default a user or visitor id that repeats',
  ),
  segment: column('a column of segments, shown to the policy'),
  context: columns(1, 'columns that are shown to the policy, with a constant: numbers as they are, and text one-hot'),
  strata: columns(
    0,
    'columns that the choice of arm depended on, and that the policy is not shown; by default those that a report is broken down by',
  ),
  method: z
    .enum(['auto', 'worlds', 'replay'])
    .default('auto')
    .describe(`\`auto\` is \`worlds\`, unless the context has more than ${MOST_CONTEXTS} distinct rows`),
  missing: z.enum(['error', 'skip']).default('error').describe('`skip`: leave out the rows that have no reward'),
  share: z
    .tuple([probability, probability])
    .refine(([from, to]) => from < to, 'must be [from, to], with from below to.')
    .optional()
    .describe('the stretch of the events to play; [0.5, 1] is the later half'),
  lifetimes: z
    .enum(['always', 'logged'])
    .default('always')
    .describe(
      '`logged`: in replay, an arm is available only from its first event to its last. Worlds find that by themselves',
    ),
  header: z.boolean().optional().describe('whether the first row holds names; needed only where that is in doubt'),
});

/** The log's rounds, and the maker of its environment. The work is done once, however many runs share it. */
function logIn(
  { file: name, method, lifetimes, share, context, strata, ...named }: z.output<typeof params>,
  { open }: Pick<EnvironmentSetting, 'open'>,
) {
  const file = open(name, LIMITS.logBytes);
  const { arm, reward, time, dates, count, propensity, user, segment, missing, header } = named;
  const request = {
    ...{ arm, reward, time, dates, count, propensity, user, segment, missing, header },
    context: [context ?? []].flat(),
    strata: strata === undefined ? undefined : [strata].flat(),
  };
  return file.remember([request, method, lifetimes, share], () => {
    const whole = file.remember(request, () => readLog(file, request));
    const hasCells = contextCodes(whole) !== undefined;
    if (method === 'worlds' && !hasCells)
      throw new ParamError(
        'method',
        `worlds need a context of at most ${MOST_CONTEXTS} distinct rows. Round it to fewer values, or leave method out.`,
      );
    const inWorlds = method !== 'replay' && hasCells;
    const ordered = inWorlds || share ? inFixedOrder(whole) : whole;
    const rows = share ? shareOf(ordered, share) : ordered;
    if (inWorlds) {
      const prepared = prepareWorlds(rows, name);
      return { rounds: prepared.rounds.count, create: () => worldsEnvironment(prepared) };
    }
    const events = eventsOf(rows, lifetimes === 'logged');
    return {
      rounds: events.arms.length,
      create: (horizon: number) => replayEnvironment(events, horizon, lifetimes === 'logged'),
    };
  });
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
  summary: 'What a policy would have earned on your own traffic, from a log of events or a daily report.',
  formula:
    'every event is a round. A policy learns from seven eighths of the log and is scored on the other eighth; in replay, a round counts only if it picks the logged arm',
  source: 'replay: Li, Chu, Langford and Wang, 2011',
  params,
  defaults: { horizon: 'all', regret: [], trials: 256 },
  rounds: (given, setting) => logIn(given, setting).rounds,
  create(given, setting) {
    const { rounds, create } = logIn(given, setting);
    const unplayed = horizonNotices(setting.horizon, rounds, `events of ${given.file}`);
    const environment = create(setting.horizon);
    return { ...environment, notices: [...(environment.notices ?? []), ...unplayed] };
  },
});
