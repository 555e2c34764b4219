import { total } from '../../common/arrays.ts';
import { RESULT_FORMAT } from '../../experiment/result.ts';
import { type Backend, stepsOf } from '../../runtime/backend.ts';
import { sweepInMemory } from '../in-memory.ts';
import { type Guard, type Progress, Study, type Watch } from '../study.ts';
import type { Grid } from '../sweep/grid.ts';
import { type Values, describeValues } from '../sweep/names.ts';
import type { CellResult } from '../sweep/summary.ts';
import { type PlannedCell, unitFor } from '../unit.ts';
import { PartsStore } from './parts-store.ts';
import { type Chosen, TuningPlan } from './plan.ts';
import { type Across, type Raced, race } from './race.ts';

/** What `tune --json` prints. */
export interface TuneResult {
  format: typeof RESULT_FORMAT;
  /** The trial-steps that were spent on choosing. */
  searchSteps: number;
  /** The trial-steps that the whole grid would take, at the experiment's `trials`. */
  gridSteps: number;
  /** `result` is from trials that had no part in the choice. */
  cells: { id: string; values: Values; chosen: Chosen; result: CellResult }[];
}

const stepsOfGrid = ({ cells }: Grid): number =>
  total(
    cells.flatMap(({ plan }) =>
      plan.policies.map(({ program }) => stepsOf({ program, trials: plan.outline.experiment.trials })),
    ),
  );

/** The winners that are the least or the greatest of their axis. */
function edgeNotices({ variants, values: cell }: PlannedCell, chosen: Chosen, across?: Across): string[] {
  const where = across || Object.keys(cell).length === 0 ? '' : `At ${describeValues(cell)}: `;
  return Object.entries(chosen).flatMap(([policy, values]) =>
    Object.entries(values).flatMap(([path, value]) => {
      const tried = variants
        .filter((variant) => variant.policy === policy)
        .map((variant) => variant.values[path])
        .filter((one) => typeof one === 'number');
      const [below, above] = [tried.some((one) => one < Number(value)), tried.some((one) => one > Number(value))];
      if (typeof value !== 'number' || below === above) return [];
      return [
        `${where}${policy}'s best ${path}, ${value}, is at the edge of its axis. A ${above ? 'lower' : 'higher'} one may do better.`,
      ];
    }),
  );
}

function dataNotices({ plan }: PlannedCell): string[] {
  const { environment } = plan.outline.experiment;
  if (plan.outline.log)
    return ['The settings were chosen on the earlier half of the log. These results are from the later half.'];
  if (!plan.policies[0].rollout.environment.isMeasured) return [];
  return [
    `The trials are fresh, but the settings were chosen on this same ${environment.type === 'table' ? 'table. To test them on other data, run them on other rows' : 'data'}.`,
  ];
}

/** The run of the winners, with what its reader should know of how they were chosen. */
export function winnersOf(
  plan: TuningPlan,
  { chosen, searchSteps }: Raced,
  { across, onProgress }: Watch & { across?: Across },
) {
  const final = plan.final(chosen);
  const cells = final.grid.cells.map((cell, at) => {
    const { outline } = cell.plan;
    const notices = [
      ...outline.notices,
      ...dataNotices(cell),
      ...edgeNotices(plan.search.grid.cells[at], chosen[at], across),
    ];
    return { ...cell, plan: { ...cell.plan, outline: { ...outline, notices } } };
  });
  return {
    ...final,
    grid: { ...final.grid, cells },
    /** Reports the winners' progress as a continuation of the search's. */
    onProgress: ({ steps, totalSteps }: Progress): void =>
      onProgress?.({ steps: searchSteps + steps, totalSteps: searchSteps + totalSteps }),
    resultFrom(results: readonly CellResult[]): TuneResult {
      return {
        format: RESULT_FORMAT,
        searchSteps,
        gridSteps: stepsOfGrid(plan.search.grid),
        cells: cells.map(({ id, values }, at) => ({ id, values, chosen: chosen[at], result: results[at] })),
      };
    },
  };
}

/** Races the settings and runs the winners, with no folder. */
export async function tuneInMemory(
  plan: TuningPlan,
  backend: Backend,
  options: Watch & { across?: Across; precision?: number },
  guard?: Guard,
): Promise<TuneResult> {
  const planned = plan.search.grid.cells;
  const cells = planned.map(({ plan: { outline, policies }, ...naming }, at) => ({
    ...naming,
    outline,
    units: policies.map((policy, i) => unitFor(`${at} ${i}`, policy)),
  }));
  const winners = winnersOf(
    plan,
    await race(new Study(cells, new PartsStore(), undefined, guard), planned, backend, options),
    options,
  );
  const results = await sweepInMemory(winners.grid.cells, backend, { ...options, onProgress: winners.onProgress });
  return winners.resultFrom(results.map(({ result }) => result));
}
