import { total } from '../common/arrays.ts';
import { describeValues } from '../study/sweep/names.ts';
import { withoutNullCurves } from '../study/sweep/summary.ts';
import type { TuneResult } from '../study/tune/tune.ts';
import { describeBackend, describeRun, intervalNote, rankingTable } from './ranking.ts';
import { printable, renderTable, type Table } from './text-table.ts';

/** For each cell: the chosen settings, and their ranking on fresh trials. */
export const tuningTables = ({ cells }: TuneResult): { title: string; table: Table }[] =>
  cells.map(({ values, chosen, result }) => {
    const measured = withoutNullCurves(result);
    const { header, rows, textColumns } = rankingTable(measured);
    const settingOf = (label: string): string => (Object.hasOwn(chosen, label) ? describeValues(chosen[label]) : '');
    const table = {
      header: header.toSpliced(2, 0, 'chosen'),
      rows: rows.map((row) => row.toSpliced(2, 0, settingOf(row[1]))),
      textColumns: [1, 2, ...textColumns.slice(1).map((column) => column + 1)],
    };
    return { title: [describeValues(values), describeRun(measured)].filter(Boolean).join('; '), table };
  });

export function tuningNotes({ cells, searchSteps, gridSteps }: TuneResult): string[] {
  const first = withoutNullCurves(cells[0].result);
  const simulateSeconds = total(cells.map(({ result }) => result.timing.simulateSeconds));
  return [
    `Choosing took ${Math.round((100 * searchSteps) / gridSteps)}% of the whole grid's steps. The results are from fresh trials.`,
    intervalNote(first),
    describeBackend({ ...first, timing: { compileSeconds: 0, simulateSeconds } }),
  ];
}

export const renderTuning = (tuned: TuneResult): string =>
  [
    ...tuningTables(tuned).map(({ title, table }) => `${printable(title)}\n${renderTable(table)}`),
    tuningNotes(tuned).join('\n'),
  ].join('\n\n');
