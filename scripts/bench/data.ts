import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import seedrandom from 'seedrandom';
import { filled } from '../../src/common/arrays.ts';
import { printTable, runForJson } from '../measure.ts';
import { scriptFile } from '../workloads.ts';
import { scratchFolder } from './peer-builder.ts';

const ROWS_AT_ONCE = 10_000;

function invented(
  name: string,
  header: string,
  rows: number,
  row: (i: number, random: () => number) => string,
): string {
  const [file, random] = [join(scratchFolder, name), seedrandom.alea(name)];
  writeFileSync(file, `${header}\n`);
  for (let from = 0; from < rows; from += ROWS_AT_ONCE)
    appendFileSync(file, filled(ROWS_AT_ONCE, (i) => `${row(from + i, random)}\n`).join(''));
  return file;
}

/** Of a process that makes only this call of the library. */
function usageOf(call: 'simulate' | 'sweep', experiment: object): string[] {
  const program = `const [, library, call, experiment] = process.argv;
    await (await import(library))[call](JSON.parse(experiment));
    console.log(JSON.stringify(process.resourceUsage()));`;
  const args = [
    '--input-type=module',
    '-e',
    program,
    pathToFileURL(scriptFile('../dist/index.js')).href,
    call,
    JSON.stringify(experiment),
  ];
  const { userCPUTime, systemCPUTime, maxRSS } = runForJson<NodeJS.ResourceUsage>(process.execPath, args);
  return [((userCPUTime + systemCPUTime) / 1e6).toFixed(1), (maxRSS / 1024).toFixed(0)];
}

/** Reading large files, and playing the fewest trials of a fixed arm through them. */
export function benchData(): void {
  const log = invented('log.csv', 'time,user,banner,click', 1e7, (i, random) =>
    [
      new Date(1.7e12 + 1000 * i).toISOString().slice(0, 19),
      Math.floor(1e7 * random()),
      `banner_${Math.floor(5 * random())}`,
      Number(random() < 0.04),
    ].join(),
  );
  const table = (rows: number) => ({
    type: 'table',
    file: invented(`table-${rows}.csv`, [...'abcdefghij'].join(), rows, (_, random) =>
      filled(10, () => random().toFixed(3)).join(),
    ),
  });
  const packed = `${log}.gz`;
  writeFileSync(packed, gzipSync(readFileSync(log), { level: 1 }));
  const report = invented('report.csv', 'time,banner,views,click', ROWS_AT_ONCE, (i, random) =>
    [Math.floor(i / 5), `banner_${i % 5}`, 20_000, 700 + Math.floor(200 * random())].join(),
  );
  const logIn = (file: string, more = {}) => ({
    type: 'log',
    file,
    arm: 'banner',
    reward: 'click',
    time: 'time',
    ...more,
  });
  const once = { policies: ['fixed'], trials: 1, horizon: 'all' };
  printTable(
    'A whole process, with one trial of a fixed arm, or 32 on a log',
    ['file', 'CPU seconds', 'peak MB'],
    [
      ['a log of 10 million events', ...usageOf('simulate', { ...once, environment: logIn(log) })],
      ['the same, as gzip', ...usageOf('simulate', { ...once, environment: logIn(packed) })],
      [
        'a report of 200 million impressions',
        ...usageOf('simulate', { ...once, environment: logIn(report, { count: 'views' }) }),
      ],
      ['a table of 64 MB', ...usageOf('simulate', { ...once, environment: table(1_070_000) })],
      [
        '100 seeds over a table of 3.6 MB',
        ...usageOf('sweep', { ...once, environment: table(60_000), sweep: { seed: filled(100, (seed) => seed) } }),
      ],
    ],
  );
}
