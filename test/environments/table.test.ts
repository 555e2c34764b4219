import { describe, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { decodeText } from '../../src/common/text.ts';
import { csvOf } from '../../src/environments/data/csv.ts';
import { readTable, type TableRequest } from '../../src/environments/data/read-table.ts';
import { openData } from '../../src/experiment/recipe.ts';
import type { Horizon } from '../../src/experiment/schema.ts';
import { type Experiment, InputError, simulate } from '../../src/index.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { cliJson, temporaryFolders } from '../support/cli.ts';
import { curvesOf, final, simulateSmall } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement } from '../support/statistics.ts';
import { eachArm, sum } from '../support/twins.ts';

const newFolder = temporaryFolders();
const ROWS = [
  ['date', 'Café', 'Plain'],
  ['2025-01-06', '0.041', '0.7'],
  ['2025-01-13', '0.5', '0.25'],
  ['2025-01-20', '1', '0'],
];
const NAMES = ['Café', 'Plain'];
const VALUES = [
  [0.041, 0.7],
  [0.5, 0.25],
  [1, 0],
];

const csv = (rows: string[][], delimiter = ','): string => rows.map((row) => `${row.join(delimiter)}\n`).join('');
const CLEAN = csv(ROWS);
const withCommas = (text: string): string => text.replaceAll('.', ',');
const withFirstColumn = (...cells: string[]): string => csv(ROWS.map(([, ...rest], i) => [cells[i], ...rest]));
const percent = (sign: string): string[][] =>
  ROWS.slice(1).map(([date], i) => [date, ...VALUES[i].map((value) => `${Number((100 * value).toFixed(1))}${sign}`)]);

function saved(content: string | Buffer): string {
  const file = join(newFolder(), 'rates.csv');
  writeFileSync(file, content);
  return file;
}

function readFrom(file: string, request: Partial<TableRequest> = {}) {
  const { names, values, notices } = readTable(openData(filesIn(), file), {
    allowed: { from: -1e6, to: 1e6, rule: '' },
    ...request,
  });
  const rows = eachArm(values.length / names.length, (row) => [
    ...values.subarray(row * names.length, (row + 1) * names.length),
  ]);
  return { names, values: rows, notices };
}

const read = (content: string | Buffer, request: Partial<TableRequest> = {}) => readFrom(saved(content), request);

const playing = (content: string, fields: object, horizon: Horizon): Experiment<Horizon> => ({
  environment: { type: 'table', file: saved(content), ...fields },
  policies: ['fixed'],
  horizon,
});

describe('a table whose first accent comes after 200 kB', () => {
  const text = `a,b\n${'0.25,0.5\n'.repeat(30_000)}Créé par Zoë\n`;
  const decoded = (encoding: BufferEncoding): string => decodeText(Buffer.from(text, encoding), 'late.csv');
  test('is read in UTF-8', () => expect(decoded('utf8')).toBe(text));
  test('is refused in Windows-1252, and never garbled', () =>
    expect(() => decoded('latin1')).toThrow('late.csv starts as UTF-8, but does not go on so. Save it as UTF-8.'));
});

test('quoted line breaks are kept wherever a file is cut into pieces', () => {
  const text = 'name,n\n"a\n\nb",1\n"""c""\n,d","2"\n\ne,3';
  const expected = [
    ['name', 'n'],
    ['a\n\nb', '1'],
    ['"c"\n,d', '2'],
    ['e', '3'],
  ];
  for (let cut = 0; cut <= text.length; cut++) {
    const pieces = () => [text.slice(0, cut), text.slice(cut)];
    const file = { name: 'cut.csv', pieces, remember: <T>(_: unknown, make: () => T): T => make() };
    expect([...csvOf(file).rows()].map(({ cells }) => cells)).toEqual(expected);
  }
});

describe('a table saved with', () => {
  const utf16 = Buffer.from(`\ufeff${csv(ROWS, '\t')}`, 'utf16le');
  test.each([
    ['nothing odd', CLEAN],
    ['semicolons', csv(ROWS, ';')],
    ['semicolons and decimal commas', withCommas(csv(ROWS, ';'))],
    ['quoted decimal commas', csv(ROWS.map((row) => row.map((cell) => `"${withCommas(cell)}"`)))],
    ['tabs', csv(ROWS, '\t')],
    ['tabs and decimal commas', withCommas(csv(ROWS, '\t'))],
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['UTF-16 LE', utf16],
    ['UTF-16 BE', Buffer.from(utf16).swap16()],
    ['Windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['no last newline', CLEAN.trimEnd()],
    ['blank lines', `\n${CLEAN.replaceAll('\n', '\n\n')},,\n`],
    ['a title row', `Click rates 2025\n\n${CLEAN}`],
    ['a padded title row', `Click rates 2025,,\n${CLEAN}`],
    ["Excel's sep= line", `sep=;\n${csv(ROWS, ';')}`],
    ['spaces around the cells', csv(ROWS, ' , ')],
    ['a delimiter at the end of each row', CLEAN.replaceAll('\n', ',\n')],
    ['percentages', csv([ROWS[0], ...percent('%')])],
    ['percentages with decimal commas', withCommas(csv([ROWS[0], ...percent('\u00a0%')], ';'))],
    ['exponents', CLEAN.replace('0.041', '4.1E-02')],
    ['no date column', csv(ROWS.map((row) => row.slice(1)))],
    ['the date last', csv(ROWS.map(([date, ...rest]) => [...rest, date]))],
    ['German dates', withFirstColumn('Datum', '06.01.2025', '13.01.2025', '20.01.2025')],
    ['a round column', withFirstColumn('round', '1', '2', '3')],
    [
      'spaces between quoted cells',
      csv(
        ROWS.map((row) => row.map((cell) => `"${cell}"`)),
        '  ',
      ),
    ],
    [
      'a space before each quoted cell',
      csv(
        ROWS.map((row) => row.map((cell) => `"${cell}"`)),
        ', ',
      ),
    ],
    ['a title with a comma above decimal commas', `Click rates, 2025\n${withCommas(csv(ROWS, ';'))}`],
    ["R's numbered rows", withFirstColumn('', '1', '2', '3').slice(1)],
    ["pandas' index", withFirstColumn('', '0', '1', '2')],
  ])('%s reads as the clean one', (_, content) =>
    expect(read(content)).toEqual({ names: NAMES, values: VALUES, notices: [] }),
  );

  test('(%) in its header is in percent', () =>
    expect(read(csv([['date', 'A (%)', 'B [%]'], ...percent('')])).values).toEqual(VALUES));

  test.each([
    ['a closing total', `${CLEAN}Total,1.541,0.95\n`, /last row .* "Total", is left out/],
    [
      'a column of notes',
      csv(ROWS.map((row, i) => [...row, i ? 'fine' : 'note'])),
      /Column "note" .* not taken as an arm/,
    ],
    ['a closing credit', `${CLEAN}\nSource: our own count\n`, /last row .* "Source: our own count", is left out/],
    ['dates that fall', withFirstColumn('date', '2025-03-01', '2025-02-01', '2025-01-01'), /Row 3 .* is earlier/],
  ])('%s is read, with a notice', (_, content, notice) =>
    expect(read(content)).toEqual({ names: NAMES, values: VALUES, notices: [expect.stringMatching(notice)] }),
  );
});

test('columns, rows and header choose what is read', () => {
  expect(read(CLEAN, { columns: ['Plain'], rows: [2, 3] })).toMatchObject({ names: ['Plain'], values: [[0.25], [0]] });
  expect(read(csv(VALUES.map((row) => row.map(String))), { header: false })).toMatchObject({
    names: ['1', '2'],
    values: VALUES,
  });
});

describe('a mistake is refused', () => {
  const where = 'rates.csv, row 5 (data row 2), column "Plain": ';
  test.each([
    ['', 'the cell is empty'],
    ['NaN', '"NaN" is not a number'],
    ['#DIV/0!', '"#DIV/0!" is not a number'],
    ['1.5', 'got 1.5, but Bernoulli means must be from 0 to 1'],
    ['-0.1', 'got -0.1, but Bernoulli means must be from 0 to 1'],
    ['"1,250.5"', '1,250.5 has a separator for thousands'],
    ['"1,250"', '1,250 may be a fraction or thousands'],
  ])('with its row and column: %j', (cell, message) =>
    expect(() => planned(playing(`Title\n\n${CLEAN.replace('0.25', cell)}`, {}, 3))).toThrow(where + message),
  );

  test.each<[string, string, object, RegExp, number?]>([
    ['a horizon past the data', CLEAN, { roundsPerRow: 10 }, /horizon is 31, but the 3 rows .* last 30 rounds/, 31],
    ['rows past the data', CLEAN, { rows: [2, 4] }, /ends at 4, but .* has 3 rows/],
    ['an unknown column', CLEAN, { columns: ['Plan'] }, /Did you mean "Plain"/],
    ['no header', '0.1,0.2\n0.3,0.4\n', {}, /Set header: false/],
    ['unquoted decimal commas', `${CLEAN}2025-01-27,0,5,0,25\n`, {}, /row 5 .* Decimal commas need semicolons/],
    ['an empty file', '', {}, /has no rows of numbers/],
    ['a workbook', 'PK\x03\x04', {}, /Save it as CSV/],
    ['an open quote', `${CLEAN}"`, {}, /is not valid CSV/],
    ['a missing file', CLEAN, { file: 'absent.csv' }, /there is no such file/],
    ['noise on rewards', CLEAN, { values: 'rewards', noiseSd: 1 }, /noiseSd: is for values: means/],
  ])('by its cause: %s', (_, content, fields, message, ...[horizon = 1]) => {
    const plan = () => planned(playing(content, fields, horizon));
    expect(plan).toThrow(InputError);
    expect(plan).toThrow(message);
  });
});

test('each row of means lasts roundsPerRow rounds, and gives Bernoulli rewards', async () => {
  const result = await simulate({ ...playing(CLEAN, { roundsPerRow: 10 }, 25), trials: 20_000 });
  expect(result).toMatchObject({
    armNames: NAMES,
    notices: [expect.stringMatching(/taken as the true means.*type: log/)],
  });
  expect(final(result, 'expected-reward').mean).toBeCloseTo(0.41 + 5 + 5, 5);
  expect(final(result, 'dynamic-regret').mean).toBeCloseTo(10 * (0.7 - 0.041), 5);
  expectAgreement(final(result, 'reward'), 10.41);
  expect(final(result, 'reward').sd).toBeCloseTo(Math.sqrt(10 * 0.041 * 0.959 + 10 * 0.25), 1);
});

test('rewards are replayed as they are, with a notice about the intervals', async () => {
  const result = await simulate(playing('a,b\n3,1\n-2.5,4\n', { values: 'rewards' }, 2));
  expect(curvesOf(result)[0].reward).toMatchObject({ mean: [3, 0.5], sd: [0, 0] });
  expect(result.notices).toEqual([expect.stringMatching(/intervals leave out the data's own noise/)]);
});

test("a table's name is relative to the experiment file", async () => {
  const file = join(saved(CLEAN), '..', 'experiment.yaml');
  writeFileSync(file, 'environment: {type: table, file: rates.csv}\npolicies: [fixed]\nhorizon: 3\n');
  expect(await cliJson(['run', file])).toMatchObject({ armNames: NAMES });
});

describe('a file of an awkward shape', () => {
  const shaped = (name: string, request?: Partial<TableRequest>) =>
    readFrom(`test/environments/tables/${name}`, request);

  test.each<[string, Partial<TableRequest>, string[], number[], RegExp?]>([
    ['yyyymm-unnamed.csv', {}, ['Farms', 'Mills'], [9, 5]],
    ['week-start.csv', {}, ['A', 'B'], [4.9, 7.2]],
    ['iteration.csv', {}, ['A', 'B'], [4.9, 7.2], /"iteration" .* is not taken/],
    ['total-col.csv', {}, ['A', 'B'], [4, 6], /"Total" .* is not taken/],
    ['ticker-t.csv', {}, ['S', 'T', 'U'], [4, 4.14, 4.02]],
    ['r-write-table.tsv', {}, ['Plain', 'Photo', 'Discount'], [1.2, 1.2, 1.2]],
    ['unnamed-notes.csv', {}, ['Plain', 'Photo'], [1.2, 1.2]],
    ['no-header-labels.csv', { header: false }, ['1', '2', '3'], [1.2, 1.2, 1.2]],
    ['space-separated.txt', { header: false }, ['1', '2', '3'], [0.6, 1.5, 0.6]],
    ['stacked-sections.csv', { rows: [2, 3] }, ['Farms', 'Mills'], [5, 2]],
    ['stacked-sections.csv', { rows: [7, 8] }, ['Farms', 'Mills'], [0.5, 0.7]],
    ['missing-code.csv', {}, ['Farms', 'Mills'], [4, -194.98], /set missingValues: \[-99.99\]/],
    ['missing-code.csv', { missingValues: [-99.99], missing: 'unavailable' }, ['Farms', 'Mills'], [4, 5]],
    ['late-arm.csv', { missing: 'unavailable' }, ['Old', 'New'], [0.04, 0.08]],
  ])('is read: %s with %j', (name, request, names, totals, ...[notice]) => {
    const table = shaped(name, request);
    expect(table.names).toEqual(names);
    expect(names.map((_, arm) => sum(table.values.map((row) => row[arm] || 0)))).toEqual(
      totals.map((total) => expect.closeTo(total, 9)),
    );
    expect(table.notices).toEqual(notice ? [expect.stringMatching(notice)] : []);
  });

  test.each([
    ['no-header-labels.csv', 'Set header: false'],
    ['long-log.csv', 'arm: item_id, reward: response }'],
    ['long-true-false.csv', 'arm: version, reward: retained }'],
    ['stacked-sections.csv', 'a second table, whose header is row 11. To take the first, set rows: [1, 3].'],
    ['late-arm.csv', 'set missing: unavailable'],
  ])('is refused with the remedy: %s', (name, remedy) => expect(() => shaped(name)).toThrow(remedy));

  test('with an arm in each row asks for columns', () =>
    expect(shaped('arm-per-row.csv').notices).toContainEqual(
      expect.stringMatching(/"votes" .* a count. To choose the arms, set columns/),
    ));

  test.each([
    ['timestamp,arm,click\n1,0,1\n2,1,0\n3,0,0\n', 'arm: arm, reward: click, time: timestamp }'],
    ['Tag,Motiv,Klicks\n2025-01-06,A,3\n2025-01-06,B,4\n2025-01-07,A,5\n', 'arm: Motiv, reward: Klicks, time: Tag }'],
  ])('that is a log is refused as one: %j', (content, spec) => expect(() => read(content)).toThrow(spec));
});

test('a missing cell can make its arm unavailable, and horizon: all plays every row', async () => {
  const experiment = playing('Old,New\n1,\n2,NA\n3,10\n', { values: 'rewards', missing: 'unavailable' }, 'all');
  const result = await simulateSmall({ ...experiment, policies: [{ type: 'fixed', arm: 2 }] });
  expect(curvesOf(result)[0]).toMatchObject({ reward: { mean: [1, 3, 13] }, 'dynamic-regret': { mean: [0, 0, 0] } });
  expect(planned({ ...experiment, horizon: 2 }).outline.notices.join()).toMatch(
    /first 2 of the 3 rows .* horizon: all/,
  );
  expect(() => planned({ ...experiment, environment: 'liu-example-1' })).toThrow('all needs a data file');
});

describe('auto tunings go by what really varies', () => {
  const changesIn = (rows: number[][], roundsPerRow: number) =>
    planned({
      ...playing(csv([['a', 'b'], ...rows.map((row) => row.map(String))]), { roundsPerRow }, 'all'),
      policies: ['sliding-window-ucb'],
    }).outline.policies[0].resolved.changes;
  const random = seedrandom('rates');
  const measured = (rate: number): number => sum(eachArm(1000, () => Number(random() < rate))) / 1000;

  test('in measured rates', () => {
    expect(
      changesIn(
        eachArm(30, () => [0.04, 0.04].map(measured)),
        2000,
      ),
    ).toBe(0);
    expect(
      changesIn(
        eachArm(30, (day) => [0.04, day < 10 || day >= 22 ? 0.04 : 0.1].map(measured)),
        2000,
      ),
    ).toBe(2);
  });

  test('and never fall below a batch', () => {
    const policies = ['sliding-window-ucb', { type: 'periodic-restart', base: 'discounted-ucb' }].map((one) => ({
      ...(typeof one === 'string' ? { type: one } : one),
      updateEvery: 2000,
    }));
    const [windowed, restarted] = planned({ ...playing(CLEAN, { roundsPerRow: 2000 }, 'all'), policies }).outline
      .policies;
    expect([windowed.resolved, restarted.resolved]).toMatchObject([
      { window: 2000 },
      { period: 2000, base: { discount: 1 - 1 / 2000 } },
    ]);
  });

  test('and in a schedule, however small the change', () =>
    expect(
      changesIn(
        eachArm(30, (row) => [0.5, 0.5 + 0.001 * Math.floor(row / 10)]),
        1,
      ),
    ).toBe(2));
});
