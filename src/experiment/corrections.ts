import { judgedCurves } from './outline.ts';
import type { PolicyResult, Result } from './result.ts';
import { changesTo, outdatedNotice, runOf } from './revisions.ts';

/** Rounding a total to float32 shows in a regret that is smaller than it by this factor. */
export const ROUNDING_SHOWS = 2 ** 12;

const COARSE_RANKING =
  'This result is from driftarm 0.1.0, which rounded each trial before pairing. With rewards this large, its ranking and "vs" may be wrong: go by the regrets, or merge or run it again.';

/** What a reader of a stored result should know of the corrections made since. */
export function correctionsSince(result: Result): string[] {
  const { experiment, policies, revision, backend } = result;
  const final = ({ curves }: PolicyResult, curve: string): number => Math.abs(curves[curve].mean.at(-1) ?? 0);
  const [judged] = judgedCurves(experiment.regret);
  const isCoarse = (policy: PolicyResult): boolean =>
    final(policy, 'expected-reward') > ROUNDING_SHOWS * final(policy, judged);
  const corrections = policies.flatMap(({ label }, i) =>
    changesTo(runOf(result, i), revision ?? 1, { ranOn: (name) => name === backend.name })
      .filter(({ isCorrection }) => isCorrection)
      .map((change) => outdatedNotice(label, change)),
  );
  return revision === undefined && policies.length > 1 && policies.every(isCoarse)
    ? [...corrections, COARSE_RANKING]
    : corrections;
}
