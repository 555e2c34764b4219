// A result as a notebook or a prompt shows it, and the rows of its data frames.
import type { Result } from '../experiment/result.ts';
import { halfInterval } from '../statistics/samples.ts';
import type { Values } from '../study/sweep/names.ts';
import { type CellResult, RATE, type SweepSummary, withoutNullCurves } from '../study/sweep/summary.ts';
import type { TuneResult } from '../study/tune/tune.ts';
import { describeData } from './describe-data.ts';
import { escapeMarkup, htmlTable } from './markup.ts';
import { describeRun, finalOf, intervalNote, ranked, rankingTable, renderResult } from './ranking.ts';
import { bestSettingsTable, describeSweep, renderSweep, settingsNote } from './sweep-tables.ts';
import type { Table } from './text-table.ts';
import { renderTuning, tuningNotes, tuningTables } from './tuning.ts';

/** One policy of one cell. Its columns are named as in a sweep's summary.csv. */
interface Row {
  /** The columns that say which run it is. */
  readonly key: Values;
  readonly ranking: Values;
}

export interface Display {
  readonly text: string;
  /** A fragment, with all of the experiment's text escaped. */
  readonly html: string;
  /** By cell, and then in the order of its policies. */
  readonly rows: readonly (readonly Row[])[];
}

const paragraph = (text: string): string => `<p>${escapeMarkup(text)}</p>`;

/** A notebook keeps all that it shows. The frames have the rest. */
const MOST_SHOWN = { tables: 6, rows: 40 };

function htmlOf(tables: readonly { title: string; table: Table }[], notes: readonly string[]): string {
  const shown = tables
    .slice(0, MOST_SHOWN.tables)
    .map(({ title, table }) => paragraph(title) + htmlTable({ ...table, rows: table.rows.slice(0, MOST_SHOWN.rows) }));
  const isCut = tables.length > MOST_SHOWN.tables || tables.some(({ table }) => table.rows.length > MOST_SHOWN.rows);
  return [
    ...shown,
    paragraph([...(isCut ? ['These are the first rows: ranking has all.'] : []), ...notes].join(' ')),
  ].join('\n');
}

function rankingRows(result: Result): Values[] {
  const order = ranked(result);
  return result.policies.map((policy) => {
    const { quantiles, rate, difference } = policy.final;
    // Of the curves that have a value for each arm, only a regret has one final value.
    const curves = Object.keys(policy.curves).filter((name) => name in quantiles || name.endsWith('-regret'));
    const estimates = [
      ...(rate ? [[RATE, rate] as const] : []),
      ...curves.map((name) => [name, finalOf(policy, name)] as const),
      ['difference', difference] as const,
    ];
    const columns = estimates.flatMap(([name, { mean, se }]): [string, unknown][] => [
      [name, mean],
      [`${name}-ci95`, halfInterval(se, result.trials) ?? null],
    ]);
    const rank = result.hasNoWinner ? null : order.indexOf(policy) + 1;
    return { rank, ...Object.fromEntries(columns), trials: result.trials, knows: policy.knows.join(', ') };
  });
}

const keyOf = ({ id, values }: { id: string; values: Values }, policy: string, setting: Values): Values => ({
  cell: id,
  ...values,
  policy,
  ...Object.fromEntries(Object.entries(setting).map(([name, value]) => [`policy.${name}`, value])),
});

export const runDisplay = (result: Result): Display => ({
  text: renderResult(result),
  html: htmlOf(
    [{ title: describeRun(result), table: rankingTable(result) }],
    [...describeData(result), intervalNote(result)],
  ),
  rows: [rankingRows(result).map((ranking, i) => ({ key: { policy: result.policies[i].label }, ranking }))],
});

export const sweepDisplay = (
  { cells }: { cells: readonly { result: CellResult }[] },
  summary: SweepSummary,
): Display => ({
  text: renderSweep(summary),
  html: htmlOf([{ title: describeSweep(summary), table: bestSettingsTable(summary) }], [settingsNote(summary)]),
  rows: summary.cells.map(({ variants, ...cell }, at) =>
    rankingRows(withoutNullCurves(cells[at].result)).map((ranking, i) => ({
      key: keyOf(cell, variants[i].policy, variants[i].values),
      ranking: { standing: variants[i].standing, ...ranking },
    })),
  ),
});

export const tuningDisplay = (tuned: TuneResult): Display => ({
  text: renderTuning(tuned),
  html: htmlOf(tuningTables(tuned), tuningNotes(tuned)),
  rows: tuned.cells.map(({ chosen, result, ...cell }) =>
    rankingRows(withoutNullCurves(result)).map((ranking, i) => {
      const { label } = result.policies[i];
      return { key: keyOf(cell, label, Object.hasOwn(chosen, label) ? chosen[label] : {}), ranking };
    }),
  ),
});

/** The first figure of a run's or a sweep's report. */
export async function mainFigure(source: Result | SweepSummary): Promise<{ caption: string; svg: string }> {
  const { page } =
    'cells' in source
      ? (await import('./sweep-report.ts')).sweepReport(source)
      : (await import('./run-report.ts')).runReport(source, {});
  const [figure] = page.sections.flatMap((section) => section.figures ?? []);
  const caption = `${figure.title.replace(/\.?$/, '.')} ${figure.caption ?? ''}`.trim();
  return { caption, svg: (await import('./figures/draw.ts')).drawFigure(figure) };
}
