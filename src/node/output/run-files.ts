import { withBounds } from '../../experiment/bounds.ts';
import type { Result } from '../../experiment/result.ts';
import { cheapestToSample, sampleTrial, type SampleTrial } from '../../experiment/sample-trial.ts';
import { type TrialBlock } from '../../experiment/tally.ts';
import { traceTrial } from '../../experiment/trial-trace.ts';
import { curveRows, CURVES_HEADER, textField } from '../../report/csv.ts';
import { MOST_LINES } from '../../report/run-figures.ts';
import { traceRows, trialCurveRows, trialCurvesHeader, trialRows, trialsHeader } from '../../report/trials-csv.ts';
import { runReport } from '../../report/run-report.ts';
import type { PlannedRequest, Caller, SimulateOptions } from '../host.ts';
import { requireStillClaimed } from '../store/claim.ts';
import { inFolder } from '../store/in-folder.ts';
import {
  CURVES_FILE,
  keepsTrials,
  removeIfOurs,
  RESULT_FILE,
  SAMPLE_FILE,
  TRACE_FILE,
  TRIAL_CURVES_FILE,
  TRIALS_FILE,
} from './folder.ts';
import { trialBlocks } from './trial-blocks.ts';
import { REPORT_FILES, writeReport } from './write-report.ts';

/** A run whose trials go through a folder, so that it can be resumed or extended. */
export function runInFolder(
  planned: PlannedRequest,
  options: SimulateOptions & { out: string },
  caller: Caller,
): Promise<Result> {
  const { out, signal, trace, onTrials } = options;
  const { plan } = planned.grid.cells[0];
  const perTrial = keepsTrials(out, options);
  const keepsCurves = plan.outline.experiment.keepCurves !== undefined;
  const optional = [
    ...(keepsCurves ? [TRIAL_CURVES_FILE] : []),
    ...(perTrial ? [TRIALS_FILE] : []),
    ...(trace === undefined ? [] : [TRACE_FILE]),
  ];
  const writes = [RESULT_FILE, CURVES_FILE, SAMPLE_FILE, ...REPORT_FILES, ...optional];
  const everyTrial = perTrial || onTrials !== undefined;

  return inFolder(
    planned,
    { ...options, everyTrial, writes },
    caller,
    async ({ study, manifest, folder, complete }) => {
      const [cell] = study.cells;
      const backend = await planned.backend();
      // The trace comes first, since it is most wanted when the run itself fails.
      if (trace !== undefined)
        await folder.write(TRACE_FILE, traceRows(await traceTrial(plan, trace, backend, options)));
      await complete();
      const { result: measured, comparison } = study.resultOf(cell, manifest.baseline);
      const result = options.bounds ? await withBounds(plan, measured, backend, signal) : measured;
      function* blocks(): Generator<TrialBlock> {
        for (const policy of cell.units.keys()) yield* trialBlocks(study, cell, policy);
      }
      await requireStillClaimed(out, manifest);
      await folder.write(RESULT_FILE, `${JSON.stringify(result)}\n`);
      await folder.write(CURVES_FILE, `${CURVES_HEADER}\n`, curveRows(result));
      const curves = [...new Set(result.policies.flatMap(({ final }) => Object.keys(final.quantiles)))];
      if (perTrial) await folder.write(TRIALS_FILE, `policy,${trialsHeader(curves)}`, trialRows(blocks(), curves));
      else await removeIfOurs(out, [TRIALS_FILE]);
      function* trialCurves(): Generator<string> {
        const names = [...new Set(result.policies.flatMap((policy) => Object.keys(policy.curves)))];
        yield `policy,${trialCurvesHeader(names)}`;
        for (const [i, { label }] of result.policies.entries())
          yield* trialCurveRows(cell.outline, comparison.tallies[i], names, textField(label));
      }
      if (keepsCurves) await folder.write(TRIAL_CURVES_FILE, trialCurves());
      const traced: SampleTrial[] = [];
      for (let policy = 0; trace !== undefined && policy < Math.min(plan.policies.length, MOST_LINES); policy++)
        traced.push(await sampleTrial(plan, backend, signal, { policy, trial: trace }));
      const policy = cheapestToSample(plan);
      const first = policy < 0 ? traced.at(0) : await sampleTrial(plan, backend, signal, { policy });
      const sample = first && { ...first, traced };
      if (sample) await folder.write(SAMPLE_FILE, `${JSON.stringify(sample)}\n`);
      else await removeIfOurs(out, [SAMPLE_FILE]);
      await writeReport(folder, runReport(result, { command: manifest.command || undefined, sample }), signal);
      if (onTrials) for (const block of blocks()) await onTrials(block);
      return result;
    },
  );
}
