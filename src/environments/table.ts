import { z } from 'zod';
import { asEnvironment, defineEnvironment, type EnvironmentSetting } from '../bandit/environment.ts';
import { spanOf } from '../bandit/scale.ts';
import { filled, total } from '../common/arrays.ts';
import { LIMITS } from '../common/limits.ts';
import type { ScheduleModel } from '../inference/bandit.ts';
import { armsAxis, everyArm } from '../inference/per-arm.ts';
import { roundCount } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { axis, param, table, Tensor } from '../tensor/index.ts';
import { changesOfMeans, changingRows, evenlyPlayed } from './data/changes.ts';
import { columnField } from './data/header.ts';
import { unplayedNotices } from './data/horizon.ts';
import { readTable } from './data/read-table.ts';
import { rewardFacts } from './data/reward-facts.ts';
import { bernoulliUnlessNoisy, optionalNoise } from './rewards.ts';

const ANY_SIZE = { from: -1e12, to: 1e12, rule: 'values must be from -1e12 to 1e12.' };
const PROBABILITIES = {
  from: 0,
  to: 1,
  rule: 'Bernoulli means must be from 0 to 1. Give percentages a % sign, or set noiseSd for normal rewards, or values: rewards.',
};

const REPLAY_NOTICE =
  "The table's rewards are replayed as they are, so the intervals leave out the data's own noise: they cover only the policies' random choices. Dynamic regret is against each round's largest reward.";

const MEANS_NOTICE =
  "The table's cells are taken as the true means. If they are measured rates, their noise passes for lift, and the intervals are too narrow: give the counts with type: log.";

const params = z.object({
  file: z.string().min(1).describe('a CSV file whose header names the arms; a date or round column is left out'),
  values: z.enum(['means', 'rewards']).default('means').describe('whether cells are means, or rewards to replay'),
  roundsPerRow: roundCount.default(1).describe('the number of rounds that each row lasts'),
  rows: z
    .tuple([z.int().min(1), z.int().min(1)])
    .refine(([first, last]) => first <= last, 'must be [first, last], with first at most last.')
    .optional()
    .describe('the first and last rows of data to use, from 1; by default all'),
  columns: z
    .array(columnField)
    .min(1)
    .max(LIMITS.arms)
    .optional()
    .describe("the arms' columns, by name or number; by default every column of numbers"),
  header: z.boolean().optional().describe('whether the first row holds names; needed only if it holds numbers'),
  missingValues: z.array(z.number()).optional().describe('numbers that stand for a missing cell, such as -99.99'),
  missing: z
    .enum(['error', 'unavailable'])
    .default('error')
    .describe('`unavailable`: an arm cannot be pulled where its cell is missing'),
  noiseSd: optionalNoise,
});

function tableIn(
  { file: name, values, noiseSd, header, rows, columns, missing, missingValues }: z.output<typeof params>,
  { open }: Pick<EnvironmentSetting, 'open'>,
) {
  if (values === 'rewards' && noiseSd !== undefined)
    throw new ParamError('noiseSd', 'is for values: means. Rewards are replayed with no noise added.');
  const allowed = values === 'means' && noiseSd === undefined ? PROBABILITIES : ANY_SIZE;
  const [file, request] = [open(name), { header, rows, columns, missing, missingValues, allowed }];
  const read = file.remember(request, () => readTable(file, request));
  const once = <T>(key: unknown, make: () => T): T => file.remember([request, key], make);
  return { ...read, rows: read.values.length / read.names.length, once };
}

/** The first rows, with each missing cell as the arm's last value, so that a gap is no change. */
function playedPart(values: Float64Array, arms: number, rows: number) {
  const cells = values.subarray(0, rows * arms);
  if (!cells.some(Number.isNaN)) return { cells };
  const latest = filled(arms, (arm) => {
    for (let i = arm; i < cells.length; i += arms) if (!Number.isNaN(cells[i])) return cells[i];
    return 0;
  });
  return {
    cells: cells.map((value, i) => (Number.isNaN(value) ? latest[i % arms] : (latest[i % arms] = value))),
    present: Uint8Array.from(cells, (value) => Number(!Number.isNaN(value))),
  };
}

export const dataTable = defineEnvironment({
  type: 'table',
  example: { file: 'examples/click-rates.csv', roundsPerRow: 100 },
  summary: 'Your own means or rewards, from a CSV file with a column for each arm and a row for each round or period.',
  formula: 'r ~ Bernoulli(cell), or N(cell, noiseSd²); with `values: rewards`, r = cell',
  params,
  rounds: (given, setting) => tableIn(given, setting).rows * given.roundsPerRow,
  create(given, setting) {
    const [{ file, roundsPerRow, noiseSd }, { horizon }] = [given, setting];
    const { names, values, notices, rows, once } = tableIn(given, setting);
    if (horizon > rows * roundsPerRow) {
      throw new ParamError(
        'file',
        `the horizon is ${horizon}, but the ${rows} rows taken from ${file} last ${rows * roundsPerRow} rounds. Set horizon: all, or raise roundsPerRow.`,
      );
    }
    const played = Math.ceil(horizon / roundsPerRow);
    const arms = armsAxis(names.length, { noiseSd });
    if (played * arms.size > LIMITS.tableCells)
      throw new ParamError('file', `has more than ${LIMITS.tableCells} cells within the horizon. Lower horizon.`);
    const { cells, present } = once(played, () => playedPart(values, arms.size, played));
    const [axes, rowLength] = [[axis('rows', played, { resizable: true }), arms], param(roundsPerRow, 'int32')];
    const byRound = (all: Tensor) => (round: Tensor) => all.at({ rows: round.floorDiv(rowLength) });
    const [meansAt, presentAt] = [byRound(table(axes, cells)), present && byRound(table(axes, present))];
    const common = asEnvironment({
      arms,
      armNames: names,
      isMeasured: true,
      notices: [
        ...notices,
        ...unplayedNotices(played, rows, `rows of ${file}`),
        given.values === 'rewards' ? REPLAY_NOTICE : MEANS_NOTICE,
      ],
      ...bernoulliUnlessNoisy(
        arms,
        noiseSd,
        once(['span', played], () => spanOf(cells)),
      ),
      init: () => undefined,
      means: (_, round) => meansAt(round),
      observe: presentAt && ((_, round) => ({ available: presentAt(round).greater(0) })),
    });
    const means = { values: cells, arms: arms.size };
    if (given.values === 'rewards') {
      // A row is one sample, however many rounds repeat it.
      const facts = once(['rewards', played], () => rewardFacts({ ...evenlyPlayed(means, 1), values: cells }));
      return { ...common, ...facts, reward: ({ mean }) => mean };
    }
    const variance =
      noiseSd === undefined ? undefined : total(everyArm(noiseSd, arms.size).map((sd) => sd ** 2)) / arms.size;
    const schedule: ScheduleModel = {
      kind: 'schedule',
      rounds: once(['changing', roundsPerRow], () =>
        [0, ...changingRows({ ...means, values })].map((row) => row * roundsPerRow + 1),
      ),
      stepwise: true,
      meansAt(round) {
        const row = Math.min(rows - 1, Math.floor((round - 1) / roundsPerRow));
        return Array.from(values.subarray(row * arms.size, (row + 1) * arms.size));
      },
      noiseSd,
    };
    return {
      ...common,
      ...once([played, roundsPerRow, variance], () => changesOfMeans(means, roundsPerRow, variance)),
      changeRounds: schedule.rounds.filter((round) => round > 1 && round <= horizon),
      model: present ? undefined : schedule,
    };
  },
});
