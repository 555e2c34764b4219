// A sweep as papers print it: a row for each policy, and a column for each cell.
import { filled } from '../common/arrays.ts';
import { objectiveOf } from '../experiment/objective.ts';
import { halfInterval } from '../statistics/samples.ts';
import { beatenAmong, pairedPValue } from '../study/sweep/level.ts';
import { describeValues } from '../study/sweep/names.ts';
import { RATE, type SweepSummary, type VariantSummary } from '../study/sweep/summary.ts';
import { counted, estimateColumn } from './numbers.ts';
import { markedLabel, titleOf, TOLD_NOTE } from './run-figures.ts';
import { rewardOf } from './sweep-tables.ts';
import type { Emphasis, Table } from './text-table.ts';

/** More would not fit across two columns of a page. */
const MOST_COLUMNS = 6;

/** The objective, or else the first regret notion that every cell has, or else the reward. */
export function headlineCurve({ cells, regrets, experiment }: SweepSummary): string {
  const objective = objectiveOf(experiment);
  if (objective && !cells[0].variants[0].finals[RATE]) return objective.curve;
  const isEverywhere = (curve: string): boolean => cells.every(({ variants }) => variants[0].finals[curve]);
  return [...regrets.map((name) => `${name}-regret`), 'expected-reward'].find(isEverywhere) ?? RATE;
}

/** The two-sided p-value of a difference. Where none was paired, the two intervals stand in, which makes it larger. */
function pValue(one: VariantSummary, best: VariantSummary, trials: number, curve: string): number {
  const paired = one.differenceSe?.[best.policy] ?? best.differenceSe?.[one.policy];
  const half = Math.hypot(...[one, best].map(({ finals }) => finals[curve]?.half ?? NaN));
  return pairedPValue(rewardOf(best) - rewardOf(one), paired ?? half / (halfInterval(1, trials) ?? NaN), trials);
}

const isOracle = ({ knows }: VariantSummary): boolean => knows.includes('true means') || knows.includes('change times');

export function comparisonTable(summary: SweepSummary): Table {
  const { cells } = summary;
  const curve = headlineCurve(summary);
  const atBest = cells.map(({ variants }) => variants.filter(({ standing }) => standing === 'best'));
  const oracles = new Set(
    atBest
      .flat()
      .filter(isOracle)
      .map(({ policy }) => policy),
  );
  // Among oracles alone, they compete.
  const isReference = ({ policy }: VariantSummary): boolean => oracles.has(policy) && oracles.size < atBest[0].length;
  const rivals = atBest.map((own) => own.filter((one) => !isReference(one)));
  const entrants = atBest.map((own, at) => [...rivals[at], ...own.filter(isReference)]);
  const bests = rivals.map((own) => own.reduce((best, one) => (rewardOf(one) > rewardOf(best) ? one : best)));
  const contests = rivals.flatMap((own, at) =>
    own.filter((one) => one !== bests[at]).map((one) => ({ one, p: pValue(one, bests[at], cells[at].trials, curve) })),
  );
  const beaten = new Set([...beatenAmong(contests, ({ p }) => p)].map(({ one }) => one));
  const columns = entrants.map((own, at) => ({
    title: describeValues(cells[at].values) || titleOf(curve).toLowerCase(),
    texts: estimateColumn(own.map(({ finals }) => ({ mean: finals[curve]?.mean ?? NaN, half: finals[curve]?.half }))),
    emphasis: own.map((one): Emphasis | undefined =>
      isReference(one)
        ? undefined
        : cells[at].hasNoWinner
          ? 'level'
          : one === bests[at]
            ? 'best'
            : beaten.has(one)
              ? undefined
              : 'level',
    ),
  }));
  const names = entrants[0].map(({ policy }, row) =>
    markedLabel({ label: policy, knows: entrants.flatMap((own) => own[row].knows) }),
  );
  const parts = Math.ceil(columns.length / MOST_COLUMNS);
  const width = Math.ceil(columns.length / parts);
  const lines = filled(parts, (part) => filled(width, (i) => columns.at(part * width + i))).flatMap((own) => [
    { cells: ['policy', ...own.map((column) => column?.title ?? '')], emphasis: [] },
    ...names.map((name, row) => ({
      cells: [name, ...own.map((column) => column?.texts[row] ?? '')],
      emphasis: [undefined, ...own.map((column) => column?.emphasis[row])],
    })),
  ]);
  const told = entrants.flat().some(({ knows }) => knows.length > 0) ? ` ${TOLD_NOTE}` : '';
  const references = entrants[0].some(isReference) ? ' Oracles are last, for reference, and do not compete.' : '';
  const tuned =
    cells[0].variants.length > names.length
      ? ' Each policy is at its best setting, which was chosen on these same trials.'
      : '';
  return {
    header: lines[0].cells,
    rows: lines.slice(1).map((line) => line.cells),
    textColumns: [0],
    emphasis: lines.slice(1).map((line) => line.emphasis),
    subheads: filled(parts - 1, (part) => (part + 1) * (names.length + 1) - 1),
    note: `Final ${titleOf(curve).toLowerCase()}, ± a 95% confidence interval. The best of each column is bold. Those underlined are level with it, by paired tests at 5% with Holm's correction for ${counted(contests.length, 'comparison')}.${tuned}${references}${told}`,
  };
}
