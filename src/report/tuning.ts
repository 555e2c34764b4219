import { total } from '../common/arrays.ts';
import { describeValues } from '../study/sweep/names.ts';
import { withoutNullCurves } from '../study/sweep/summary.ts';
import type { TuneResult } from '../study/tune/tune.ts';
import { describeBackend, describeRun, intervalNote, rankingTable } from './ranking.ts';
import { printable, renderTable } from './text-table.ts';

/** For each cell: the chosen settings, and their ranking on fresh trials. */
export function renderTuning({ cells, searchSteps, gridSteps }: TuneResult): string {
  const results = cells.map(({ result }) => withoutNullCurves(result));
  const tables = cells.map(({ values, chosen }, at) => {
    const { header, rows, textColumns } = rankingTable(results[at]);
    const settingOf = (label: string): string => (Object.hasOwn(chosen, label) ? describeValues(chosen[label]) : '');
    const table = {
      header: header.toSpliced(2, 0, 'chosen'),
      rows: rows.map((row) => row.toSpliced(2, 0, settingOf(row[1]))),
      textColumns: [1, 2, ...textColumns.slice(1).map((column) => column + 1)],
    };
    return `${printable([describeValues(values), describeRun(results[at])].filter(Boolean).join('; '))}\n${renderTable(table)}`;
  });
  const effort = `Choosing took ${Math.round((100 * searchSteps) / gridSteps)}% of the whole grid's steps. The results are from fresh trials.`;
  const simulateSeconds = total(results.map(({ timing }) => timing.simulateSeconds));
  return [
    ...tables,
    [
      effort,
      intervalNote(results[0]),
      describeBackend({ ...results[0], timing: { compileSeconds: 0, simulateSeconds } }),
    ].join('\n'),
  ].join('\n\n');
}
