import { trialStep } from '../../experiment/evaluation.ts';
import type { Result } from '../../experiment/result.ts';
import type { Backend } from '../../runtime/backend.ts';
import { runInMemory } from '../../study/in-memory.ts';
import type { Watch } from '../../study/study.ts';
import type { PlannedCell } from '../../study/unit.ts';
import { trialCost } from './size.ts';

/** A kernel runs this many trials at once. */
const GROUP = 4;
/** The first batch is small, so that a curve appears at once. */
const FIRST = { cost: 5e7, mostTrials: 32 };
const MOST_GROWTH = 3;
const BATCH_SECONDS = 0.5;

/** Runs a cell as `simulate` does, to the same bits, and gives the result so far about twice a second. */
export function runLive(
  cell: PlannedCell,
  backend: Backend,
  watch: Watch,
  onPartial: (result: Result) => void,
): Promise<Result> {
  let trials = Math.min(FIRST.mostTrials, FIRST.cost / trialCost(cell));
  let isFirst = true;
  const group = Math.max(GROUP, trialStep(cell.plan.outline));
  const least = Math.ceil((GROUP * backend.info.threads) / group);
  const nextTrials = (seconds: number): number => {
    if (!isFirst) trials *= Math.min(MOST_GROWTH, BATCH_SECONDS / seconds);
    isFirst = false;
    trials = Math.min(backend.blockTrials, group * Math.max(least, Math.round(trials / group)));
    return trials;
  };
  return runInMemory(cell, backend, { ...watch, nextTrials, onPartial });
}
