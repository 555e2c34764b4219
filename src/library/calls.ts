// simulate, sweep, tune and replay, for any host. Their options have been checked.
import { once } from '../common/notices.ts';
import { withBounds } from '../experiment/bounds.ts';
import { firstTarget } from '../experiment/precision.ts';
import { type Result, RESULT_FORMAT } from '../experiment/result.ts';
import { type Block, trialBlock } from '../experiment/tally.ts';
import { type Replay, traceTrial } from '../experiment/trial-trace.ts';
import { ParamError, unknownName } from '../params/validate.ts';
import { runInMemory, sweepInMemory } from '../study/in-memory.ts';
import type { Watch } from '../study/study.ts';
import type { Input } from '../study/sweep/grid.ts';
import type { Values } from '../study/sweep/names.ts';
import type { CellResult } from '../study/sweep/summary.ts';
import { TuningPlan } from '../study/tune/plan.ts';
import { tuneInMemory, type TuneResult } from '../study/tune/tune.ts';
import { type Host, plan, type Planned } from './host.ts';
import type { CommonSimulateOptions, CommonSweepOptions, CommonTuneOptions } from './options.ts';

/** What `sweep --json` prints. */
export interface SweepCells {
  format: typeof RESULT_FORMAT;
  cells: { id: string; values: Values; result: CellResult }[];
}

/** A notice is told when it is first known, and is in the result too. */
const tellingOnce = <Options extends Watch>(options: Options) => ({ ...options, onNotice: once(options.onNotice) });

async function simulateInMemory({ grid, backend: open }: Planned, options: CommonSimulateOptions): Promise<Result> {
  const [[cell], backend, { onTrials }] = [grid.cells, await open(), options];
  const onBlock =
    onTrials && ((policy: number, block: Block) => onTrials(trialBlock(cell.plan.outline, policy, block)));
  const result = await runInMemory(cell, backend, { ...options, onBlock });
  return options.bounds ? withBounds(cell.plan, result, backend, options.signal) : result;
}

/** `run` does the trials. A host that has a store gives its own. */
export async function simulateOn<Options extends CommonSimulateOptions>(
  host: Host,
  experiment: object,
  given: Options,
  run: (planned: Planned, options: Options) => Promise<Result> = simulateInMemory,
): Promise<Result> {
  const options = tellingOnce(given);
  const planned = await plan(host, 'run', experiment, options);
  const { policies, notices } = planned.grid.cells[0].plan.outline;
  const labels = policies.map(({ label }) => label);
  if (options.baseline !== undefined && !labels.includes(options.baseline))
    throw new ParamError('baseline', unknownName('label', options.baseline, labels));
  options.signal?.throwIfAborted();
  [...(await planned.backend()).notices, ...notices].forEach(options.onNotice);
  const result = await run(planned, options);
  result.notices.forEach(options.onNotice);
  return result;
}

export async function sweepOn(host: Host, experiment: object, given: CommonSweepOptions): Promise<SweepCells> {
  const options = tellingOnce(given);
  const { grid, backend } = await plan(host, 'sweep', experiment, options);
  return { format: RESULT_FORMAT, cells: await sweepInMemory(grid.cells, await backend(), options) };
}

const searchInMemory = async (
  tuning: TuningPlan,
  { backend, guard }: Planned,
  options: CommonTuneOptions,
): Promise<TuneResult> => tuneInMemory(tuning, await backend(), options, guard);

/** `search` races the settings and runs the winners. A host that has a store gives its own. */
export async function tuneOn<Options extends CommonTuneOptions>(
  host: Host,
  experiment: Input,
  given: Options,
  search: (tuning: TuningPlan, planned: Planned, options: Options) => Promise<TuneResult> = searchInMemory,
): Promise<TuneResult> {
  const options = tellingOnce(given);
  const { signal, onNotice } = options;
  const [catalogue, tuning] = await host.withModels(
    (all, files) => [all, new TuningPlan(experiment, all, files)] as const,
  );
  const { grid } = tuning.search;
  // This refuses a precision that cannot be had, before the search is spent.
  for (const cell of grid.cells) firstTarget(cell.plan.outline, options.precision);
  signal?.throwIfAborted();
  const backend = await host.openBackend(onNotice);
  backend.notices.forEach(onNotice);
  const planned = { grid, catalogue, backend: () => Promise.resolve(backend), guard: host.guard, signal };
  const tuned = await search(tuning, planned, options);
  tuned.cells.flatMap(({ result }) => result.notices).forEach(onNotice);
  return tuned;
}

export async function replayOn(host: Host, experiment: object, trial: unknown, options: Watch): Promise<Replay[]> {
  const { grid, backend: open } = await plan(host, 'run', experiment, options);
  const [[cell], backend] = [grid.cells, await open()];
  for (const notice of [...backend.notices, ...cell.plan.outline.notices]) options.onNotice?.(notice);
  return traceTrial(cell.plan, trial, backend, options);
}
