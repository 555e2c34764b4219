import { z } from 'zod';
import { type DataFile, type EnvironmentSetting, asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { ParamError } from '../params/validate.ts';
import { Tensor, axis, constant, iota, sizeOf, table } from '../tensor/index.ts';
import { numberProblem } from './data/cells.ts';
import { csvOf } from './data/csv.ts';
import { contextsOf } from './data/features.ts';
import { columnField, columnIn, findNamedHeader, requiredColumn } from './data/header.ts';
import { horizonNotices } from './data/horizon.ts';
import { Labels } from './data/labels.ts';
import { Sheet } from './data/sheet.ts';
import { type Shuffle, shuffler } from './data/shuffle.ts';

const params = z.object({
  file: z.string().min(1).describe('a CSV file with a row for each example'),
  label: columnField.optional().describe("the column of the examples' labels, by name or number; required"),
  columns: z
    .array(columnField)
    .min(1)
    .max(LIMITS.dimensions - 1)
    .optional()
    .describe("the context's columns; by default every other column of numbers, or of text with a few values"),
  shuffle: z
    .boolean()
    .optional()
    .describe(
      "whether each trial has its own order. By default the file's is kept, with its drift, unless the rows are grouped by label",
    ),
  header: z.boolean().optional().describe('whether the first row holds names; needed only where that is in doubt'),
});
type Params = z.output<typeof params>;

function readExamples(file: DataFile, { label: wanted, columns, header }: Params) {
  const csv = csvOf(file);
  const sheet = new Sheet(csv, findNamedHeader(csv, [wanted ?? [], columns ?? []].flat(), header));
  const { names } = sheet.header;
  const label = requiredColumn(csv, names, 'label', wanted);
  const chosen = columns?.map((name) => columnIn(names, 'columns', name));
  if (chosen?.includes(label))
    throw new ParamError('columns', 'has the label, which would show the policy the answer.');
  const { contexts, notices } = contextsOf(sheet, label, chosen);
  const labels = new Labels('label', LIMITS.arms);
  const numbers = Int32Array.from(sheet.rows(), ({ cells }, row) => {
    const number = labels.numberOf(cells[label] ?? '');
    if (number === undefined) throw sheet.error(row, label, numberProblem);
    return number;
  });
  const { names: armNames, places } = labels.sorted();
  const runs = numbers.filter((number, row) => number !== numbers[row - 1]).length;
  return {
    armNames,
    labels: numbers.map((number) => places[number]),
    contexts,
    areGrouped: armNames.length > 1 && runs === armNames.length && numbers.length > 3 * runs,
    notices: [...notices, ...labels.notices],
  };
}

function examplesIn(given: Params, { open }: Pick<EnvironmentSetting, 'open'>) {
  const file = open(given.file);
  return file.remember(['examples', given.label, given.columns, given.header], () => readExamples(file, given));
}

export const classification = defineEnvironment({
  type: 'classification',
  example: { file: 'examples/visitors.csv', label: 'plan', shuffle: true },
  summary: 'Labelled examples as a contextual bandit: each label is an arm, and the right one pays 1.',
  formula: "the context is a row's standardised numbers, its text one-hot, and a constant",
  params,
  defaults: { horizon: 'all' },
  rounds: (given, setting) => examplesIn(given, setting).labels.length,
  create(given, setting) {
    const { armNames, labels, contexts, areGrouped, notices } = examplesIn(given, setting);
    const [arms, rows] = [armsAxis(armNames.length), axis('rows', labels.length, { resizable: true })];
    const [answers, shown] = [
      table([rows], labels, 'int32'),
      table([rows, axis('features', contexts.length / rows.size)], contexts),
    ];
    const order = (given.shuffle ?? areGrouped) ? shuffler(rows.size) : undefined;
    const rowAt = (shuffle: Shuffle | undefined, round: Tensor): Tensor =>
      (shuffle && order?.itemAt(shuffle, round, sizeOf(rows))) ?? round;
    const grouped = `The rows of ${given.file} are grouped by label, which a policy could follow without the context, so each trial shuffles them.`;
    return asEnvironment({
      arms,
      armNames,
      notices: [
        ...notices,
        ...horizonNotices(setting.horizon, rows.size, `rows of ${given.file}`),
        ...(areGrouped && given.shuffle === undefined ? [grouped] : []),
      ],
      rewards: 'binary',
      isMeasured: true,
      // The rule from context to label is taken to hold throughout.
      changes: 0,
      init: (random) => order?.init(random),
      observe: (shuffle, round) => ({ context: shown.at({ rows: rowAt(shuffle, round) }) }),
      means: (shuffle, round) =>
        iota(arms)
          .equal(answers.at(rowAt(shuffle, round)))
          .toFloat(),
      changed: () => constant(false),
      reward: ({ mean }) => mean,
    });
  },
});
