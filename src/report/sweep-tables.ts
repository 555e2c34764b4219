import { describeValues, shortPath, valueText } from '../study/sweep/names.ts';
import { type CellSummary, RATE, type SweepSummary, type VariantSummary } from '../study/sweep/summary.ts';
import { counted, estimateColumn } from './numbers.ts';
import { beliefColumns, describeBackend, detectionColumns, ownObjectives } from './ranking.ts';
import { slopeText } from './slopes.ts';
import { renderTable, type Table, type TableColumn, tableOf } from './text-table.ts';

const MOST_LEVEL_NAMED = 4;
const MOST_ROWS_PRINTED = 200;

/** Orders the variants of one cell, by the objective or else the expected reward. */
export const rewardOf = ({ lead, finals }: VariantSummary): number => lead ?? finals['expected-reward']?.mean ?? NaN;

function levelWith({ variants }: CellSummary, { policy }: VariantSummary): string {
  const level = variants
    .filter((one) => one.policy === policy && one.standing === 'level')
    .toSorted((a, b) => rewardOf(b) - rewardOf(a));
  const named = level.slice(0, MOST_LEVEL_NAMED).map(({ values }) => describeValues(values));
  return [...named, ...(level.length > named.length ? [`${level.length - named.length} more`] : [])].join('; ');
}

/** In each cell, the policies at their best settings, ranked. */
export function bestSettingsTable({ cells, axes, regrets, experiment }: SweepSummary): Table {
  const rows = cells.flatMap((cell) =>
    cell.variants
      .filter(({ standing }) => standing === 'best')
      .toSorted((a, b) => rewardOf(b) - rewardOf(a))
      .map((best, rank) => ({ cell, best, rank })),
  );
  const estimates = (curve: string): string[] => {
    const finals = rows.map(({ best }) => best.finals[curve]);
    const texts = estimateColumn(
      finals.flatMap((final) => (final ? [{ mean: final.mean, half: final.half }] : [])),
    ).values();
    return finals.map((final) => (final ? (texts.next().value ?? '') : 'n/a'));
  };
  const trialsDiffer = cells.some(({ trials }) => trials !== cells[0].trials) && !axes.flat().includes('trials');
  return tableOf([
    ...axes
      .flat()
      .map((path): TableColumn => [shortPath(path), rows.map(({ cell }) => valueText(cell.values[path])), true]),
    ['trials', rows.map(({ cell }) => (trialsDiffer ? String(cell.trials) : ''))],
    ['#', rows.map(({ cell, rank }) => (cell.hasNoWinner ? '?' : String(rank + 1)))],
    ['policy', rows.map(({ best }) => best.policy), true],
    ['best setting', rows.map(({ best }) => describeValues(best.values)), true],
    ...ownObjectives(experiment, regrets, RATE in rows[0].best.finals).map((curve): TableColumn => [
      curve,
      estimates(curve),
    ]),
    rows[0].best.finals[RATE] ? ['reward rate', estimates(RATE)] : ['expected reward', estimates('expected-reward')],
    ...regrets.map((name): TableColumn => [`${name} regret`, estimates(`${name}-regret`)]),
    ...detectionColumns(
      rows.map(
        ({ best }) =>
          (curve) =>
            best.finals[curve]?.mean,
      ),
    ),
    ['level with', rows.map(({ cell, best }) => levelWith(cell, best)), true],
    ...beliefColumns(rows.map(({ best }) => best)),
  ]);
}

/** A tuned policy is shown at its best settings only. summary.json has each setting's slope. */
export function slopesTable({ slopes: all, cells }: SweepSummary): Table {
  const settings = new Set(cells[0].variants.filter(({ label, policy }) => label !== policy).map(({ label }) => label));
  const slopes = all.filter(({ label }) => !settings.has(label));
  return tableOf([
    ['cell', slopes.map(({ values }) => describeValues(values)), true],
    ['policy', slopes.map(({ label }) => label), true],
    ['regret', slopes.map(({ regret }) => regret), true],
    ['slope', slopes.map((fit) => slopeText(fit))],
  ]);
}

export const SLOPES_NOTE =
  'Regret grows about as horizon^slope, by least squares on logarithmic axes; n/a where it is not always positive.';

export function settingsNote({ cells }: SweepSummary): string {
  const rivals = cells.flatMap(({ variants }) => variants.filter(({ standing }) => standing !== 'best'));
  // A summary from before 0.3.0 has no p-values, and its standings were not corrected.
  const correction =
    rivals[0]?.pValue === undefined ? '' : ` with Holm's correction for ${counted(rivals.length, 'comparison')}`;
  const level = ` "Level" settings cannot be told from the best, by paired tests at 5%${correction}.`;
  return `± is a 95% confidence interval.${rivals.length > 0 ? level : ''}`;
}

export function describeSweep({ cells }: SweepSummary): string {
  const trials = cells.map((cell) => cell.trials);
  const [fewest, most] = [trials.reduce((a, b) => Math.min(a, b)), trials.reduce((a, b) => Math.max(a, b))];
  const each = `${fewest < most ? 'up to ' : ''}${counted(most, 'trial')} each`;
  return `Sweep: ${counted(cells.length, 'cell')}, ${counted(cells.length * cells[0].variants.length, 'run')}, ${each}`;
}

export function renderSweep(summary: SweepSummary): string {
  const clipped = (table: Table): string => {
    const rest = table.rows.length - MOST_ROWS_PRINTED;
    const text = renderTable({ ...table, rows: table.rows.slice(0, MOST_ROWS_PRINTED) });
    return rest > 0 ? `${text}\nand ${counted(rest, 'more row')}, in report.html` : text;
  };
  const slopes = summary.slopes.length > 0 ? [clipped(slopesTable(summary)), SLOPES_NOTE] : [];
  return [
    describeSweep(summary),
    clipped(bestSettingsTable(summary)),
    settingsNote(summary),
    ...slopes,
    describeBackend(summary),
  ].join('\n\n');
}
