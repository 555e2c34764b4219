import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { planExperiment } from '../../src/experiment/plan.ts';
import { checkExperiment } from '../../src/experiment/schema.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { emptyResult, KEEP_NOTHING } from '../../src/runtime/backend.ts';
import { openReference } from '../../src/runtime/choose.ts';
import { sampleOnCpu } from '../../src/runtime/cuda/spot-check.ts';
import { philoxKey } from '../../src/runtime/seed.ts';
import { type BenchOptions, printTable } from '../measure.ts';
import { ALL_WORKLOADS, loadWorkload } from '../workloads.ts';

/** The CPU time of all the process's threads, in milliseconds. */
async function cpuTime(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** What the CPU spends on checking a GPU's batch. It needs no GPU, and does not depend on the batch's trials. */
export async function benchSpotCheck({ repeat }: BenchOptions): Promise<void> {
  const opening = await cpuTime(openReference);
  const cpu = await openReference();
  const rows: string[][] = [];
  for (const { name } of ALL_WORKLOADS) {
    const [{ program }] = planExperiment(checkExperiment(loadWorkload(name), BUILT_IN), BUILT_IN, {
      files: filesIn(),
    }).policies;
    const job = { program, key: philoxKey(0), firstTrial: 0, trials: 2 ** 20, keep: KEEP_NOTHING };
    const pieces = [{ job, result: emptyResult(job), offset: 0, trials: job.trials }];
    const times: number[] = [];
    for (let pass = 0; pass <= repeat; pass++)
      times.push(await cpuTime(() => sampleOnCpu(cpu, pieces, new AbortController().signal)));
    rows.push([name, times[0].toFixed(0), Math.min(...times.slice(1)).toFixed(0)]);
  }
  printTable(
    `Milliseconds of CPU time on ${cpu.info.device}, after ${opening.toFixed(0)} to start it`,
    ['workload', 'first batch, with compiling', `a later batch, best of ${repeat}`],
    rows,
  );
}
