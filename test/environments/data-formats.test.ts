import { describe, expect, test } from '@jest/globals';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { gzipSync } from 'node:zlib';
import { textOf } from '../../src/browser/files.ts';
import { LIMITS } from '../../src/common/limits.ts';
import { readLog } from '../../src/environments/logs/read-log.ts';
import { parseSpec } from '../../src/experiment/flags.ts';
import { openData } from '../../src/experiment/recipe.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { csvText, fileSaver } from '../support/logs.ts';
import { planned, traced } from '../support/plans.ts';
import { eachArm } from '../support/twins.ts';

const saved = fileSaver();

// The times fall, so the rows must be sorted, and they differ only in their microseconds.
const EVENTS = eachArm(30_000, (i) => ({
  micros: 1_735_689_600_000_000n + BigInt(30_000 - i),
  arm: ['Café, "new"', 'b\t9', '9007199254740993'][((i * i) % 7) % 3],
  click: i % 11 === 0,
  user: i % 500,
  price: (i % 8) / 4,
}));
const timeOf = (micros: bigint): string => `2025-01-01T00:00:00.${String(micros % 1_000_000n).padStart(6, '0')}Z`;
const CSV = csvText([
  ['time', 'arm', 'click', 'user', 'price'],
  ...EVENTS.map(({ micros, arm, click, user, price }) => [
    timeOf(micros),
    `"${arm.replaceAll('"', '""')}"`,
    Number(click),
    user,
    price,
  ]),
]);
const JSON_LINES = EVENTS.map(({ micros, ...rest }) =>
  JSON.stringify({ time: timeOf(micros), ...rest, tags: [1] }).replace('"9007199254740993"', '9007199254740993'),
).join('\r\n');
const parquet = (options: object = {}): Buffer =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: [
        { name: 'time', data: EVENTS.map(({ micros }) => micros) },
        ...(['arm', 'click', 'user', 'price'] as const).map((name) => ({
          name,
          data: EVENTS.map((event) => event[name]),
        })),
      ],
      schema: [
        { name: 'root', num_children: 5 },
        { name: 'time', type: 'INT64', converted_type: 'TIMESTAMP_MICROS', repetition_type: 'REQUIRED' },
        { name: 'arm', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' },
        { name: 'click', type: 'BOOLEAN', repetition_type: 'REQUIRED' },
        { name: 'user', type: 'INT32', repetition_type: 'REQUIRED' },
        { name: 'price', type: 'FLOAT', repetition_type: 'REQUIRED' },
      ],
      ...options,
    }),
  );

const REQUEST = { time: 'time', arm: 'arm', reward: 'click', context: ['price'] };
const read = (content: string | Buffer, mostBytes: number = LIMITS.logBytes, request: object = REQUEST) =>
  readLog(openData(filesIn(), saved(content), mostBytes), request);

describe('the same events', () => {
  const clean = read(CSV);
  const cut = CSV.indexOf('\n', CSV.length / 2) + 1;

  test.each<[string, () => string | Buffer]>([
    ['gzip', () => gzipSync(CSV)],
    [
      'two gzips that were joined',
      () => Buffer.concat([CSV.slice(0, cut), CSV.slice(cut)].map((part) => gzipSync(part))),
    ],
    ['JSON Lines', () => JSON_LINES],
    ['JSON Lines in gzip', () => gzipSync(`\ufeff${JSON_LINES}\n\n`)],
    ['Parquet', parquet],
    ['Parquet in small groups and pages', () => parquet({ rowGroupSize: 7000, pageSize: 4096, codec: 'UNCOMPRESSED' })],
  ])('read alike as %s, in Node and in a browser', async (_, content) => {
    expect(clean.armNames).toHaveLength(3);
    expect(read(content())).toEqual(clean);
    expect(read(await textOf('data', new Blob([new Uint8Array(Buffer.from(content()))]), LIMITS.tableBytes))).toEqual(
      clean,
    );
  });
});

test('a field inside another is a column, and one that a line lacks is empty', () => {
  const lines = '{"ad":{"name":"a"},"click":1}\n{"ad":{"name":"b"}}\n{"click":0,"ad":{"name":"b"}}\n';
  const request = { arm: 'ad.name', reward: 'click' };
  expect(() => read(lines, undefined, request)).toThrow(/row 2, column "click": the cell is empty.*missing: skip/);
  expect(read(lines, undefined, { ...request, missing: 'skip' })).toMatchObject({
    arms: Int32Array.of(0, 1),
    notices: [expect.stringMatching(/no reward are left out: 1 of them/)],
  });
});

test.each<[string, () => string | Buffer, string, number?]>([
  ['gzip that is cut short', () => gzipSync(CSV).subarray(0, -20), 'its gzip is cut short'],
  ['gzip with a changed byte', () => gzipSync(CSV, { level: 0 }).fill('7', 5000, 5001), 'its gzip is damaged'],
  ['gzip that unpacks past the limit', () => gzipSync(CSV), 'unpacked, it is larger than the limit of 1 MiB', 2 ** 20],
  [
    'gzip of too many rows',
    () => gzipSync(Buffer.alloc(LIMITS.logRows + 2, '\n')),
    'more than the limit of 33554432 rows',
  ],
  ['Parquet that unpacks past the limit', parquet, 'unpacked, it is larger than the limit of 1 MiB', 2 ** 20],
  ['Parquet that is cut short', () => parquet().subarray(0, -20), 'Save the Parquet file again'],
  ['a JSON list', () => '[\n{"arm": "a"}]', 'is one JSON list. Save it as JSON Lines'],
  ['a broken line', () => '{"arm": "a"}\n{"arm": ', 'line 2 of'],
])('%s is refused by its cause', (_, content, message, ...[mostBytes]) =>
  expect(() => read(content(), mostBytes)).toThrow(message),
);

describe('labelled examples with no header', () => {
  const playing = (content: string, flag: string) => ({
    environment: { ...parseSpec(`classification:${flag}`, '--env'), file: saved(content) },
    policies: ['fixed'],
  });

  test("take the label by its column's number", () =>
    expect(planned(playing('5,7,cat\n6,1,dog\n3,8,cat\n4,2,dog\n', 'label=3')).outline).toMatchObject({
      armNames: ['cat', 'dog'],
      experiment: { horizon: 4 },
    }));

  test('show their text one-hot', async () => {
    const columns = await traced(playing('p,x,s\ne,b,s\ne,x,y\np,b,s\n', 'label=1'));
    expect(eachArm(5, (i) => [...columns[`context-${i + 1}`]].join(''))).toEqual([
      '0101',
      '1010',
      '1101',
      '0010',
      '1111',
    ]);
  });
});

test.each([
  [
    'timestamp,arm,click\n2025-01-01 10:00,A,true\n2025-01-01 10:01,B,false\n',
    'arm: arm, reward: click, time: timestamp }',
  ],
  ['arm,visit_number,click\nA,3,1\nB,2,0\nA,9,0\n', 'arm: arm, reward: click }'],
  ['impression_id,country,arm,click\n71,7,A,1\n12,7,B,0\n33,8,A,0\n', 'arm: arm, reward: click }'],
  ['arm,visits,click\nA,3,1\nB,2,0\nA,9,0\n', 'arm: arm, reward: click }'],
  ['arm,impressions,clicks\nA,300,12\nB,200,3\n', 'arm: arm, reward: clicks, count: impressions }'],
])('%j, given as a table, is answered with its spec as a log', (content, spec) =>
  expect(() =>
    planned({ environment: { type: 'table', file: saved(content) }, policies: ['ucb'], horizon: 1 }),
  ).toThrow(spec),
);

test.each(['# of Purchase', 'Order #'])('the column %s must be quoted in a flag', (name) => {
  expect(() => parseSpec(`log:reward=${name}`, '--env')).toThrow(`Quote it, as in "${name}"`);
  expect(parseSpec(`log:reward="${name}"`, '--env').reward).toBe(name);
});
