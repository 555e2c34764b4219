// The library's functions, as the Python package calls them. The library checks their arguments.
import { dirname } from 'node:path';
import type { Spec } from '../../experiment/catalogue.ts';
import type { Result } from '../../experiment/result.ts';
import type { Experiment } from '../../experiment/schema.ts';
import type { SimulateOptions } from '../../node/host.ts';
import { loadExperiment } from '../../node/load.ts';
import type { SweepResult } from '../../node/sweep.ts';
import type { SweepExperiment } from '../../study/sweep/grid.ts';
import type { SweepSummary } from '../../study/sweep/summary.ts';
import type { Values } from './channel.ts';

export interface Answer {
  readonly head: object;
  readonly arrays?: Record<string, Values>;
}

type Options = SimulateOptions & Record<string, unknown>;
type Call = (subject: unknown, options: Options) => Promise<Answer>;

/** An experiment may be given by a file's path or a preset's name, as on the command line. */
const onExperiment =
  (call: (experiment: Experiment & SweepExperiment, options: Options) => Promise<Answer>): Call =>
  (subject, options) =>
    typeof subject === 'string'
      ? call(loadExperiment(subject) as Experiment & SweepExperiment, { directory: dirname(subject), ...options })
      : call(subject as Experiment & SweepExperiment, options);

/** What a finished folder holds that `report` can draw. */
async function drawableIn(out: unknown): Promise<Result | SweepSummary> {
  const { readResults, resultFileIn } = await import('../../node/output/read-results.ts');
  const read = readResults(resultFileIn(String(out)));
  return 'summary' in read ? read.summary : read.result;
}

async function sweepAnswer(value: SweepResult, out: unknown): Promise<Answer> {
  if (value.shard) return { head: { value } };
  const drawable = (await drawableIn(out)) as SweepSummary;
  return { head: { value, drawable, ...(await import('../../report/display.ts')).sweepDisplay(value, drawable) } };
}

/** Each imports only what it needs, since every call starts a process. */
export const CALLS = {
  simulate: onExperiment(async ({ sweep, ...experiment }, options) => {
    if (sweep !== undefined)
      options.onNotice?.("simulate leaves out the experiment's sweep. For the whole grid, use sweep.");
    const value = await (await import('../../node/simulate.ts')).simulate(experiment, options);
    return { head: { value, ...(await import('../../report/display.ts')).runDisplay(value) } };
  }),
  sweep: onExperiment(async (experiment, options) =>
    sweepAnswer(await (await import('../../node/sweep.ts')).sweep(experiment, options), options.out),
  ),
  merge: async (out, options) =>
    sweepAnswer(await (await import('../../node/merge.ts')).merge(String(out), options), out),
  tune: onExperiment(async (experiment, options) => {
    const value = await (await import('../../node/tune.ts')).tune(experiment, options);
    const display = (await import('../../report/display.ts')).tuningDisplay(value);
    return { head: { value, drawable: await drawableIn(options.out), ...display } };
  }),
  replay: onExperiment(async (experiment, { trial, ...options }) => {
    const replays = await (await import('../../node/simulate.ts')).replay(experiment, trial as number, options);
    const value = replays.map(({ label, columns }) => ({ label, columns: Object.keys(columns) }));
    const columns = replays.flatMap((one, i) =>
      Object.entries(one.columns).map(([name, all]) => [`${i} ${name}`, all] as const),
    );
    return { head: { value }, arrays: Object.fromEntries(columns) };
  }),
  report: async (source, options) => ({
    head: { value: await (await import('../../node/report.ts')).report(source as string | Result, options) },
  }),
  async classify(environment, options) {
    const value = await (await import('../../node/classify.ts')).classify(environment as Spec, options);
    return { head: { value, text: (await import('../../report/classification.ts')).renderClassification(value) } };
  },
  figure: async (drawable) => ({
    head: { value: await (await import('../../report/display.ts')).mainFigure(drawable as Result | SweepSummary) },
  }),
} satisfies Record<string, Call>;
