import type { Knowledge } from '../../bandit/round.ts';
import type { Comparison } from '../../experiment/comparison.ts';
import { signOf } from '../../experiment/objective.ts';
import type { Curve, PolicyResult, Result } from '../../experiment/result.ts';
import { halfInterval } from '../../statistics/samples.ts';
import { logLogSlope } from '../../statistics/slope.ts';
import { columnNames } from '../../tensor/program.ts';
import type { Cell, Variant } from '../unit.ts';
import { beatenAmong, pairedPValue } from './level.ts';
import type { Values } from './names.ts';

/** A cell's result. The curves of a regret notion that its environment cannot have are null. */
export interface CellResult extends Omit<Result, 'policies'> {
  policies: (Omit<PolicyResult, 'curves'> & { curves: Record<string, Curve | null> })[];
  /** By notion, the reason. */
  missingRegrets?: Record<string, string>;
}

export function withNullCurves(result: Result, missingRegrets: Readonly<Record<string, string>>): CellResult {
  const names = Object.keys(missingRegrets);
  if (names.length === 0) return result;
  const nulls = Object.fromEntries(
    names.flatMap(
      (name) =>
        [
          [`${name}-benchmark`, null],
          [`${name}-regret`, null],
        ] as const,
    ),
  );
  return {
    ...result,
    notices: [...result.notices, ...Object.values(missingRegrets)],
    missingRegrets,
    policies: result.policies.map((policy) => ({ ...policy, curves: { ...policy.curves, ...nulls } })),
  };
}

/** A result of only what was measured. */
export function withoutNullCurves({ missingRegrets = {}, ...result }: CellResult): Result {
  const regret = result.experiment.regret.filter((name) => !Object.hasOwn(missingRegrets, name));
  const policies = result.policies.map((policy) => ({
    ...policy,
    curves: Object.fromEntries(
      Object.entries(policy.curves).filter((entry): entry is [string, Curve] => entry[1] !== null),
    ),
  }));
  return { ...result, experiment: { ...result.experiment, regret }, policies };
}

/** Among a variant's finals, on a log: its reward rate. */
export const RATE = 'rate';

export interface VariantSummary extends Variant {
  readonly label: string;
  readonly knows: readonly Knowledge[];
  readonly assumes?: readonly string[];
  /** At the last round, by curve. `half` is half the 95% interval. */
  readonly finals: Readonly<Record<string, { readonly mean: number; readonly half?: number } | undefined>>;
  /** Its lead over the best in the cell, in the objective or the expected reward, with no rounding of either. Absent from 0.1.0. */
  readonly lead?: number;
  /** For a policy's best setting: the standard error of its paired difference from each earlier policy's, by that one's name. */
  readonly differenceSe?: Readonly<Record<string, number>>;
  /** For a setting that is not its policy's best: the p-value of its paired difference from that one. */
  readonly pValue?: number;
  /** Among its policy's settings: `level` unless `pValue` is significant at 5%, by Holm's correction over the sweep. */
  readonly standing: 'best' | 'level' | 'worse';
}

export interface CellSummary {
  readonly id: string;
  readonly values: Values;
  readonly trials: number;
  /** Its log has too few rewards to call any setting or policy worse than another. */
  readonly hasNoWinner?: true;
  readonly variants: readonly VariantSummary[];
}

/** Among more policies than this, each is paired only with the best. */
const MOST_PAIRED = 24;

/** Every setting but a policy's best is `level` here. `withVerdicts` tells the worse ones, once all the cells are in. */
export function summarizeCell(
  { id, values, variants, outline }: Cell,
  { policies, trials, hasNoWinner, experiment }: Result,
  comparison: Comparison,
): CellSummary {
  const best = new Map(
    comparison
      .ranked()
      .reverse()
      .map((i) => [variants[i].policy, i]),
  );
  const [overall] = comparison.ranked();
  const armPulls = new Set(columnNames(outline.policies[0].curves.filter(({ name }) => name === 'pulls')));
  const summaries = variants.map((variant, i): VariantSummary => {
    const { label, knows, assumes, curves, final } = policies[i];
    const leader = best.get(variant.policy) ?? i;
    const { mean, se } =
      policies[leader].label === final.difference.from ? final.difference : comparison.difference(i, leader);
    const finals = Object.entries(curves)
      .filter(([curve]) => !armPulls.has(curve))
      .map(([curve, { mean, se }]) => {
        return [curve, { mean: mean[mean.length - 1], half: halfInterval(se[se.length - 1], trials) }] as const;
      });
    const rate = final.rate && { [RATE]: { mean: final.rate.mean, half: halfInterval(final.rate.se, trials) } };
    const rivals =
      leader !== i
        ? []
        : [...best].filter(([, other]) => other < i && (best.size <= MOST_PAIRED || [i, other].includes(overall)));
    const differenceSe = Object.fromEntries(
      rivals.map(([policy, other]) => [policy, comparison.difference(other, i).se]),
    );
    return {
      ...variant,
      label,
      knows,
      assumes,
      finals: { ...Object.fromEntries(finals), ...rate },
      lead: signOf(experiment) * final.difference.mean + 0,
      differenceSe,
      ...(leader === i
        ? { standing: 'best' }
        : { standing: 'level', pValue: hasNoWinner ? 1 : pairedPValue(mean, se, trials) }),
    };
  });
  return { id, values, trials, ...(hasNoWinner && { hasNoWinner }), variants: summaries };
}

export function withVerdicts(cells: readonly CellSummary[]): CellSummary[] {
  const rivals = cells.flatMap(({ variants }) => variants.filter(({ standing }) => standing !== 'best'));
  const beaten = beatenAmong(rivals, ({ pValue = 1 }) => pValue);
  return cells.map((cell) => ({
    ...cell,
    variants: cell.variants.map((one) => (beaten.has(one) ? { ...one, standing: 'worse' } : one)),
  }));
}

/** Regret grows about as horizon^slope. */
export interface Slope {
  /** The values of the other axes. */
  readonly values: Values;
  readonly label: string;
  readonly regret: string;
  /** Null where regret is not positive at every horizon. */
  readonly slope: number | null;
  readonly half?: number;
}

/** For each setting of each policy, and for a policy's best setting at each horizon. */
export function slopesOf(
  cells: readonly CellSummary[],
  axes: readonly string[][],
  regrets: readonly string[],
): Slope[] {
  const moving = axes.find((paths) => paths.includes('horizon'));
  if (!moving) return [];
  const lines = new Map<string, { values: Values; label: string; points: [number, VariantSummary][] }>();
  for (const cell of cells) {
    const values = Object.fromEntries(Object.entries(cell.values).filter(([path]) => !moving.includes(path)));
    for (const variant of cell.variants) {
      const isTuned = variant.standing === 'best' && variant.label !== variant.policy;
      for (const label of [variant.label, ...(isTuned ? [`${variant.policy} (best setting)`] : [])]) {
        const key = JSON.stringify([values, label]);
        const line = lines.get(key) ?? { values, label, points: [] };
        lines.set(key, line);
        line.points.push([Number(cell.values.horizon), variant]);
      }
    }
  }
  return [...lines.values()].flatMap(({ values, label, points }) =>
    regrets.flatMap((regret) => {
      const measured = points.flatMap(([x, { finals }]) => {
        const final = finals[`${regret}-regret`];
        return final ? [{ x, ...final }] : [];
      });
      if (new Set(measured.map(({ x }) => x)).size < 2) return [];
      return [{ values, label, regret, ...(logLogSlope(measured) ?? { slope: null }) }];
    }),
  );
}

export const SUMMARY_FORMAT = 1;

/** summary.json: all that a sweep's tables and figures need. */
export interface SweepSummary {
  readonly format: typeof SUMMARY_FORMAT;
  readonly version: string;
  /** The oldest of the cells' revisions. */
  readonly revision?: number;
  readonly command: string;
  readonly experiment: Readonly<Record<string, unknown>>;
  readonly axes: readonly string[][];
  readonly regrets: readonly string[];
  readonly backend: Result['backend'];
  readonly timing: Result['timing'];
  readonly notices: readonly string[];
  readonly cells: readonly CellSummary[];
  readonly slopes: readonly Slope[];
  /** The curves of each policy's best setting, in a few cells. */
  readonly leaders: readonly { readonly values: Values; readonly result: Result }[];
}
