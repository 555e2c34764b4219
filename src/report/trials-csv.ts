// Single trials as CSV: their final values, their kept curves, and a trace's rounds.
import { measuredRegrets, type Outline, shownOf } from '../experiment/outline.ts';
import { pointsOf } from '../experiment/result.ts';
import { checkpointRounds } from '../experiment/schema.ts';
import type { Tally, TrialBlock } from '../experiment/tally.ts';
import type { Replay } from '../experiment/trial-trace.ts';
import { columnNames } from '../tensor/program.ts';
import { textField } from './csv.ts';

/** The shortest decimal that gives the same float32. */
export function float32Text(value: number): string {
  if (Number.isInteger(value) || !Number.isFinite(value)) return String(value);
  const rounded = [7, 8]
    .map((digits) => Number(value.toPrecision(digits)))
    .find((short) => Math.fround(short) === value);
  return String(rounded ?? Number(value.toPrecision(9)));
}

/** Few enough that Ctrl-C is heard between them. */
const [ROWS_AT_ONCE, CELLS_AT_ONCE] = [4096, 50_000];

export const trialsHeader = (curves: readonly string[]): string => `trial,${curves.map(textField).join(',')}\n`;

/** A row for each policy and trial, which starts with its label or with `key`. A curve that a policy lacks is left empty. */
export function* trialRows(blocks: Iterable<TrialBlock>, curves: readonly string[], key?: string): Generator<string> {
  for (const { label, firstTrial, finals } of blocks) {
    const policy = key ?? textField(label);
    const columns = curves.map((curve): Float32Array | undefined => finals[curve]);
    const row = (i: number): string =>
      `${policy},${firstTrial + i},${columns.map((column) => (column ? float32Text(column[i]) : '')).join(',')}\n`;
    for (let from = 0; from < finals.reward.length; from += ROWS_AT_ONCE)
      yield Array.from(finals.reward.subarray(from, from + ROWS_AT_ONCE), (_, i) => row(from + i)).join('');
  }
}

export const trialCurvesHeader = (curves: readonly string[]): string =>
  `trial,round,${curves.map(textField).join(',')}\n`;

/** With `keepCurves`: a row for each kept trial and round of one policy, which starts with `key`. */
export function* trialCurveRows(
  outline: Outline,
  tally: Tally,
  curves: readonly string[],
  key: string,
): Generator<string> {
  const points = shownOf(outline, pointsOf(tally, measuredRegrets(outline)));
  const columns = curves.map((curve) =>
    Object.hasOwn(points, curve) ? points[curve].map(({ slot }) => tally.keptAt(slot)) : undefined,
  );
  const rounds = checkpointRounds(outline.experiment);
  for (let trial = 0, trials = tally.keptAt(0).length; trial < trials; trial++) {
    const cells = (at: number): string[] => columns.map((column) => (column ? float32Text(column[at][trial]) : ''));
    yield rounds.map((round, at) => `${key},${trial + 1},${round},${cells(at).join(',')}\n`).join('');
  }
}

/** A row for each policy and round of a traced trial. */
export function* traceRows(replays: readonly Replay[]): Generator<string> {
  const scores = columnNames([{ name: 'score', shape: [replays[0].arms] }]);
  const others = replays.flatMap(({ columns }) => Object.keys(columns)).filter((name) => !/^score-\d+$/.test(name));
  const names = [...new Set(others), ...scores];
  yield `policy,round,${names.map(textField).join(',')}\n`;
  for (const { label, columns } of replays) {
    const policy = textField(label);
    const cells = (round: number): string[] =>
      names.map((name) => (name in columns ? float32Text(columns[name][round]) : ''));
    const row = (round: number): string => `${policy},${round + 1},${cells(round).join(',')}\n`;
    const step = Math.ceil(CELLS_AT_ONCE / names.length);
    const [first] = Object.values(columns);
    for (let from = 0; from < first.length; from += step)
      yield Array.from(first.subarray(from, from + step), (_, i) => row(from + i)).join('');
  }
}
