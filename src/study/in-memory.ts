import { total } from '../common/arrays.ts';
import type { Result } from '../experiment/result.ts';
import { type Backend, stepsOf } from '../runtime/backend.ts';
import { type MemoryOptions, MemoryStore } from './memory-store.ts';
import { type Progress, Study, type Watch } from './study.ts';
import type { Values } from './sweep/names.ts';
import { type CellResult, withNullCurves } from './sweep/summary.ts';
import { type PlannedCell, unitFor } from './unit.ts';

interface InMemoryOptions extends Watch, Omit<MemoryOptions, 'onSaved'> {
  readonly precision?: number;
  /** Gets the result so far after each batch but the last. */
  readonly onPartial?: (result: Result) => void;
}

/** Runs one cell with no folder to keep it in. */
export async function runInMemory(
  planned: PlannedCell,
  backend: Backend,
  { precision, onPartial, ...options }: InMemoryOptions,
): Promise<Result> {
  const { plan, ...naming } = planned;
  const cell = {
    ...naming,
    outline: plan.outline,
    units: plan.policies.map((policy, i) => unitFor(String(i), policy)),
  };
  const onSaved = (trials: number): void => {
    if (trials < plan.outline.experiment.trials) onPartial?.(study.resultOf(cell, options.baseline).result);
  };
  const study = new Study([cell], new MemoryStore(cell, { ...options, onSaved }), precision);
  do await study.complete([planned], backend, options);
  while (study.store.startsAgain());
  return study.resultOf(cell, options.baseline).result;
}

/** Runs a sweep's cells one after another, with progress over them all. */
export async function sweepInMemory(
  planned: readonly PlannedCell[],
  backend: Backend,
  options: Watch & { precision?: number },
) {
  const stepsOfCell = ({ plan: { policies, outline } }: PlannedCell): number =>
    total(policies.map(({ program }) => stepsOf({ program, trials: outline.experiment.trials })));
  const totalSteps = total(planned.map(stepsOfCell));
  const cells: { id: string; values: Values; result: CellResult }[] = [];
  let stepsDone = 0;
  for (const cell of planned) {
    const onProgress = ({ steps }: Progress): void => options.onProgress?.({ steps: stepsDone + steps, totalSteps });
    const result = await runInMemory(cell, backend, { ...options, onProgress });
    cells.push({ id: cell.id, values: cell.values, result: withNullCurves(result, cell.plan.outline.missingRegrets) });
    stepsDone += stepsOfCell(cell);
  }
  for (const notice of new Set(cells.flatMap(({ result }) => result.notices))) options.onNotice?.(notice);
  return cells;
}
