import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError, RunError } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import { BUILT_IN, type FullSpec } from '../experiment/catalogue.ts';
import { correctionsSince } from '../experiment/corrections.ts';
import type { Result } from '../experiment/result.ts';
import { cheapestToSample, type SampleTrial, sampleTrial } from '../experiment/sample-trial.ts';
import { checkPresentation, type Presentation } from '../report/presentation.ts';
import { type RunContext, runReport } from '../report/run-report.ts';
import { sweepReport } from '../report/sweep-report.ts';
import { planRequested, type Caller, type StudyOptions } from './host.ts';
import { linkedFigures, OutFolder, PAGE_FILE, RESULT_FILE, SUMMARY_FILE } from './output/folder.ts';
import { checkResults, readResults, readSample, resultFileIn } from './output/read-results.ts';
import { writeReport } from './output/write-report.ts';
import { MANIFEST_FILE } from './store/manifest.ts';
import { readManifest } from './store/read-manifest.ts';

/** What `report` takes. */
export interface ReportOptions extends Presentation, Pick<StudyOptions, 'signal' | 'onNotice' | 'plugins'> {
  /** The report's folder; by default that of the results, or FILE-report beside a file. */
  out?: string;
  /** Also write each figure as pgfplots source. A folder that has such sources keeps them, unless this is false. */
  pgfplots?: boolean;
  /** Replace another experiment's report, or files that driftarm did not write. */
  force?: boolean;
}

/** What `report --json` prints: the paths that were written. */
export interface Reported {
  format: 1;
  page: string;
  figures: string[];
}

/** A result alone does not hold a trial, so one is run again if that can be done here. */
async function sampleAgain(
  { experiment, version }: Result,
  options: ReportOptions,
  caller: Caller,
): Promise<SampleTrial | undefined> {
  const needsNoPlugin = ({ type }: FullSpec): boolean => BUILT_IN.policies.some((one) => one.type === type);
  const policies = [experiment.policies.find(needsNoPlugin) ?? experiment.policies[0]];
  const first = { ...experiment, policies, regret: [], curves: [] };
  try {
    if (version !== VERSION) throw new InputError(`the result is from driftarm ${version}.`);
    if (!needsNoPlugin(policies[0]) && !options.plugins?.length)
      throw new InputError('all the policies come from plugins, and none was given.');
    const planned = await planRequested(
      { kind: 'run', command: '', experiment: first, directory: '.', plugins: options.plugins ?? [] },
      {},
      caller,
    );
    const [{ plan }] = planned.grid.cells;
    return cheapestToSample(plan) < 0 ? undefined : await sampleTrial(plan, await planned.backend(), options.signal);
  } catch (error) {
    if (!(error instanceof InputError || error instanceof RunError)) throw error;
    options.onNotice?.(`The sample trial is left out: ${error.message}`);
    return undefined;
  }
}

/** The results with a notice of each correction since they were made. */
function withCorrections<T extends { notices: readonly string[] }>(
  made: T,
  notices: string[],
  { onNotice }: ReportOptions,
): T {
  for (const notice of new Set(notices)) onNotice?.(notice);
  return { ...made, notices: [...new Set([...made.notices, ...notices])] };
}

/** `report`, as the command line calls it. It also gives the results that it read. */
export async function reportOn(source: string | Result, options: ReportOptions, caller: Caller) {
  const presentation = checkPresentation(options);
  const { guard = (work) => work() } = caller;
  const file = typeof source === 'string' ? resultFileIn(source) : undefined;
  const read = guard(() => (file === undefined ? checkResults(source, 'The result') : readResults(file)));
  const home = file !== undefined && [RESULT_FILE, SUMMARY_FILE].includes(basename(file)) ? dirname(file) : undefined;
  const out = options.out ?? home ?? (file && `${file.replace(/\.json$/, '')}-report`);
  if (!out) throw new InputError('A report needs out, the folder to write it in.');
  const isAnothers =
    [MANIFEST_FILE, RESULT_FILE, SUMMARY_FILE].some((name) => existsSync(join(out, name))) &&
    (home === undefined || resolve(home) !== resolve(out));
  if (isAnothers && !options.force)
    throw new InputError(`${out} holds other results. Choose another --out, or add --force to replace their report.`);

  const contextOf = async (result: Result): Promise<RunContext> => {
    const manifest = home === undefined ? 'absent' : readManifest(home);
    return {
      command: (typeof manifest === 'object' && manifest.command) || undefined,
      sample: (home === undefined ? undefined : readSample(home)) ?? (await sampleAgain(result, options, caller)),
    };
  };
  const results =
    'summary' in read
      ? {
          summary: withCorrections(
            read.summary,
            read.summary.leaders.flatMap(({ result }) => correctionsSince(result)),
            options,
          ),
        }
      : { result: withCorrections(read.result, correctionsSince(read.result), options) };
  const drawn = results.summary
    ? sweepReport(results.summary, presentation)
    : runReport(results.result, await contextOf(results.result), presentation);
  await writeReport(new OutFolder(out, options.force), drawn, options.signal, options.pgfplots);
  const figures = (await linkedFigures(out)).map((name) => join(out, name));
  return { results, reported: { format: 1, page: join(out, PAGE_FILE), figures } satisfies Reported };
}

/** Draws figures and tables from a result, a JSON file of one, or the `out` folder of a run or a sweep. */
export const report = async (source: string | Result, options: ReportOptions = {}): Promise<Reported> =>
  (await reportOn(source, options, {})).reported;
