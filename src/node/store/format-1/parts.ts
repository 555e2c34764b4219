// Format 1 kept a trial's expected reward only as a float32, whose rounding can outweigh a difference between policies.
// This gives its parts the `earned` that today's have, from the most exact of the curves that they do hold.
import { regretCurves } from '../../../bandit/regret.ts';
import { ROUNDING_SHOWS } from '../../../experiment/corrections.ts';
import { measuredRegrets, type Outline, scalarCurves } from '../../../experiment/outline.ts';
import type { Block } from '../../../experiment/tally.ts';
import { columnNames } from '../../../tensor/program.ts';
import type { StoredPart } from '../part.ts';
import type { PartFile } from '../work-folder.ts';

type Curves = Pick<StoredPart, 'sums' | 'finals'>;

/** Returns a part's expected rewards, by which policies are ranked. `policy` is the policy's place in its cell. */
export type EarnedIn = (part: Curves & Pick<StoredPart, 'earned'>, policy: number) => Block['earned'];

/**
 * The rule for a cell whose trials are in these files. If any is in format 1, all are read as if they were: a paired
 * difference is right only where both sides are rounded alike.
 */
export function earnedRule(
  outline: Pick<Outline, 'policies' | 'experiment' | 'missingRegrets'>,
  files: readonly Pick<PartFile, 'revision'>[],
  partsOf: (policy: number) => Iterable<Curves>,
): EarnedIn {
  if (files.every(({ revision }) => revision > 1)) return ({ earned }) => earned as Block['earned'];
  const scalars = outline.policies.map(({ curves }) => scalarCurves(curves));
  const widths = outline.policies.map(({ curves }) => columnNames(curves).length);
  const finalOf = ({ sums, finals }: Curves, policy: number, curve: string) => {
    const position = scalars[policy].indexOf(curve);
    return { byTrial: finals[position], total: sums.totalOf(sums.slots - widths[policy] + position) };
  };
  const notion = measuredRegrets(outline)
    .map(regretCurves)
    .find(({ regret }) => scalars[0].includes(regret));
  function roundingShows(regret: string, policy: number): boolean {
    let [rewards, regrets] = [0n, 0n];
    for (const part of partsOf(policy)) {
      rewards += finalOf(part, policy, 'expected-reward').total;
      regrets += finalOf(part, policy, regret).total;
    }
    return Math.abs(Number(rewards)) > ROUNDING_SHOWS * Math.abs(Number(regrets));
  }
  if (!notion || !outline.policies.every((_, policy) => roundingShows(notion.regret, policy)))
    return (part, policy) => ({
      remainder: 0n,
      byTrial: Float64Array.from(finalOf(part, policy, 'expected-reward').byTrial),
    });
  // The policies share the benchmark and its rounding, and a small regret keeps the digits in which they differ.
  return (part, policy) => {
    const [reward, benchmark, regret] = ['expected-reward', notion.benchmark, notion.regret].map((curve) =>
      finalOf(part, policy, curve),
    );
    return {
      remainder: benchmark.total - regret.total - reward.total,
      byTrial: Float64Array.from(benchmark.byTrial, (value, trial) => value - regret.byTrial[trial]),
    };
  };
}
