import { describe, expect, test } from '@jest/globals';
import type { LogRequest } from '../../src/environments/logs/columns.ts';
import { readLog } from '../../src/environments/logs/read-log.ts';
import { openData } from '../../src/experiment/recipe.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { curvesOf, simulateSmall } from '../support/experiments.ts';
import { csvText, fileSaver } from '../support/logs.ts';
import { planned, traced } from '../support/plans.ts';
import { expectShare } from '../support/statistics.ts';
import { eachArm } from '../support/twins.ts';

const saved = fileSaver();

const HEADER = ['time', 'banner', 'click'];
const TIMES = ['2025-01-13 09:00', '2025-01-13 15:30', '2025-02-01 00:10', '2025-02-01 00:10', '2025-03-02 12:00'];
const EVENTS = [
  ['Café', 1],
  ['b10', 0],
  ['b9', 0],
  ['Café', 1],
  ['b9', 1],
] as const;
const rowsWith = (times: readonly unknown[] = TIMES, reward = (value: number): unknown => value) =>
  EVENTS.map(([arm, value], i) => [times[i], arm, reward(value)]);
/** Out of order, but with the equal times as they stand. */
const mixed = (rows: unknown[][]) => [HEADER, ...[4, 2, 0, 3, 1].map((i) => rows[i])];
const CLEAN = csvText(mixed(rowsWith()));

function read(content: string | Buffer, request: LogRequest = {}) {
  const rows = readLog(openData(filesIn(), saved(content)), {
    arm: 'banner',
    reward: 'click',
    time: 'time',
    ...request,
  });
  return { ...rows, events: Array.from(rows.arms, (arm, i) => [rows.armNames[arm], rows.rewards[i]]) };
}

const quoted = (rows: unknown[][]) => rows.map((row) => row.map((cell) => `"${String(cell)}"`));
const timed = (...times: unknown[]): string => csvText(quoted(mixed(rowsWith([0, 1, 2, 2, 3].map((i) => times[i])))));

test.each<[string, string | Buffer, LogRequest?]>([
  ['nothing odd', CLEAN],
  ['semicolons', csvText(mixed(rowsWith()), ';')],
  ['tabs, in UTF-16', Buffer.from(`\ufeff${csvText(mixed(rowsWith()), '\t')}`, 'utf16le')],
  ['Windows-1252 and CRLF', Buffer.from(CLEAN.replaceAll('\n', '\r\n'), 'latin1')],
  ['a title and empty rows', `Clicks by banner\nExported,today\n\n${CLEAN.replaceAll('\n', '\n,,\n')}`],
  ['a header in capitals', CLEAN.replace(HEADER.join(), 'Time,BANNER,Click')],
  ['its header repeated', CLEAN.replace(/\n(?=2025-01-13 09)/, `\n${HEADER.join()}\n`)],
  ['True and False', csvText(mixed(rowsWith(TIMES, (value) => (value ? 'True' : 'FALSE'))))],
  ['yes and no', csvText(mixed(rowsWith(TIMES, (value) => (value ? 'yes' : 'No'))))],
  ['decimal commas', csvText(mixed(rowsWith(TIMES, (value) => `${value},0`)), ';')],
  ['no header', CLEAN.replace(/.*\n/, ''), { time: 1, arm: 2, reward: 3 }],
  ['seconds', timed(99, 100, 1000.5, 1e9)],
  ['the month first', timed('1/13/2025 9:00 AM', '1/13/2025 3:30 PM', '2/1/2025 12:10 AM', '3/2/2025 12:00 PM')],
  ['the day first', timed('13.01.25 9:00', '13.01.25 15:30', '01.02.25 0:10', '02.03.25 12:00')],
  ["months' names", timed('Mon, 13 Jan 2025 09:00', 'Jan 13, 2025 15:30', '1-Feb-25', 'March 2nd, 2025')],
  ['time zones', timed('2025-01-13T20:00:00+09:00', '2025-01-13T12:00:00.5Z', '2025-01-13T08:00-0500', '2025-01-14')],
  ['open dates and their order', timed('1/1/2025', '2/1/2025', '1/2/2025', '1/3/2025'), { dates: 'day-first' }],
])('a log saved with %s reads as the clean one', (_, content, ...[request]) =>
  expect(read(content, request)).toMatchObject({ armNames: ['b9', 'b10', 'Café'], events: EVENTS, notices: [] }),
);

test('arms that differ only in letter case are one, with a notice', () =>
  expect(read(CLEAN.replace(/b9(?=,0)/, 'B9'))).toMatchObject({
    events: EVENTS,
    notices: [expect.stringMatching(/"B9" and "b9"/)],
  }));

test.each(['Café.', 'Ｃａｆé', 'Cafe\u0301'])('so is the spelling %s', (spelling) =>
  expect(read(CLEAN.replace(/Café(?![^]*Café)/, spelling)).events).toEqual(EVENTS),
);

test('a user is the same however the id is spelled', () => {
  const usersWith = (spelled: (id: number) => string) =>
    read(csvText([[...HEADER, 'User ID'], ...eachArm(60, (i) => [i, 'ab'[i % 2], 0, spelled(i % 20)])])).users;
  expect(new Set(usersWith(String)).size).toBe(20);
  expect(usersWith((id) => `${id}.0`)).toEqual(usersWith(String));
  expect(usersWith((id) => `U${id}`)).toEqual(usersWith((id) => `u${id}`));
});

test('a file of many pieces loses no row at their edges', () => {
  const rows = eachArm(30_000, (i) => [i, `"é\r\n${i % 7}"`, i % 2]);
  const { arms, armNames, rewards } = read(csvText([HEADER, ...rows]).replace(/(?<!\r)\n/g, '\r\n'));
  expect(armNames).toEqual(eachArm(7, (arm) => `é\n${arm}`));
  expect([[...arms], [...rewards]]).toEqual([rows.map((_, i) => i % 7), rows.map((_, i) => i % 2)]);
});

test("a report's counts may group their thousands, and its totals are left out", () => {
  const report = 'time,banner,click,views\n1,a,12,"1,200"\n1,b,0,0\n1,c,"1,001",2 500\nTotal,,"1,013","3,700"\n';
  const { counts, events, notices } = read(report, { count: 'views' });
  expect([[...(counts ?? [])], events]).toEqual([
    [1200, 2500],
    [
      ['a', 12],
      ['c', 1001],
    ],
  ]);
  expect(notices).toEqual([expect.stringMatching(/totals/)]);
});

test.each<[string, LogRequest, string]>([
  [CLEAN, { arm: undefined }, 'arm: missing. It must be a column of'],
  [CLEAN, { reward: 'clicks' }, 'Did you mean "click"? Allowed: time, banner or click'],
  [CLEAN.replace(',b10,0', ',b10,'), {}, 'row 6, column "click": the cell is empty'],
  [CLEAN.replace(',b10,0', ',,0'), {}, 'row 6, column "banner": the cell is empty'],
  [CLEAN.replace(',b10,0', ',b10,"1,250"'), {}, '1,250 may be a fraction or thousands'],
  [CLEAN.replace(',b10,0', ',b10,0,5'), {}, 'Decimal commas need semicolons'],
  [CLEAN.replace(TIMES[0], 'soon'), {}, '"soon" is not a time'],
  [timed('1/1/2025', '2/1/2025', '1/2/2025', '1/3/2025'), {}, 'Set dates: day-first or month-first'],
  ['1,2,3\n4,5,6\n', { time: 1, arm: 2, reward: 3 }, 'Set header: false'],
  [CLEAN.replace(',b10,0', ',b10,NA'), {}, '"NA" is not a number. To leave out such rows, set missing: skip'],
  [CLEAN, { context: ['click'] }, 'would show the policy the answer'],
  ['banner,click,p,time\na,1,0,1\n', { propensity: 'p' }, 'a propensity must be above 0'],
  ['banner,click,n,time\na,5,4,1\n', { count: 'n' }, '5 successes are more than the count of 4'],
  ['banner,click,n,time\na,4%,100,1\n', { count: 'n' }, 'not plainly a number of events'],
  ['banner,click,n,time\na,5,2e15,1\n', { count: 'n' }, 'more than 1000000000000000 events'],
])('mistake %# is refused by its cause', (content, request, message) =>
  expect(() => read(content, request)).toThrow(message),
);

describe('classification', () => {
  const EXAMPLES = 'id,size,kind,fixed,note\n1,1,dog,5,x\n2,3,cat,5,y\n3,5,dog,5,z\n4,7,dog,5,w\n';
  const playing = (fields: object = {}, content = EXAMPLES) => ({
    environment: { type: 'classification', file: saved(content), label: 'kind', ...fields },
    policies: ['fixed'],
  });

  test.each([EXAMPLES, `Pets\n\n${EXAMPLES.replaceAll(',', ';').replace('kind', 'KIND')}`])(
    'shows standardised columns and a constant, and pays for the label',
    async (content) => {
      const columns = await traced(playing({}, content));
      expect([...columns['context-1']]).toEqual([-3, -1, 1, 3].map((step) => expect.closeTo(step / Math.sqrt(5), 6)));
      expect(['context-2', 'context-3', 'reward'].map((name) => [...columns[name]])).toEqual([
        [0, 0, 0, 0],
        [1, 1, 1, 1],
        [0, 1, 0, 0],
      ]);
      expect(planned(playing({}, content)).outline).toMatchObject({
        armNames: ['cat', 'dog'],
        notices: [expect.stringMatching(/leaves out "id" and "note"/)],
      });
    },
  );

  test.each([3, 17, 40])('shuffles %d rows evenly, and shows each once', async (rows) => {
    const content = csvText([['x', 'kind'], ...eachArm(rows, (row) => [row / 2, row < 2 ? 'a' : 'b'])]);
    const trials = 20_000;
    const { reward } = curvesOf(await simulateSmall({ ...playing({ shuffle: true }, content), trials }))[0];
    reward.mean.forEach((total, round) =>
      expectShare((total - (reward.mean[round - 1] ?? 0)) * trials, trials, 2 / rows),
    );
    expect([reward.mean.at(-1), reward.sd.at(-1)]).toEqual([2, 0]);
    // Both of the first two rounds pay in the share of trials that the variance of their total gives.
    const both = (reward.sd[1] ** 2 + reward.mean[1] ** 2 - reward.mean[1]) / 2;
    expectShare(both * trials, trials, 2 / (rows * (rows - 1)));
  });

  test.each<[object, string]>([
    [{ label: undefined }, 'label: missing'],
    [{ columns: ['size', 'kind'] }, 'has the label'],
  ])('refuses %j', (fields, message) => expect(() => planned(playing(fields))).toThrow(message));
});
