import type { PolicyResult, Result } from '../experiment/result.ts';
import { halfInterval } from '../statistics/samples.ts';
import { logLogSlope } from '../statistics/slope.ts';
import { fixed } from './numbers.ts';
import { type Table, type TableColumn, tableOf } from './text-table.ts';

type Fit = { readonly slope: number | null; readonly half?: number };

export const slopeText = ({ slope, half }: Fit, decimals = 3): string =>
  slope === null ? 'n/a' : fixed(slope, decimals) + (half === undefined ? '' : ` ± ${fixed(half, decimals)}`);

/** A line's label in the key of a log-log figure. */
export const withSlope = (label: string, fit: Fit): string =>
  fit.slope === null ? label : `${label} (${slopeText(fit, (fit.half ?? 1) < 0.005 ? 3 : 2)})`;

/** The slope of ln regret on ln round, over the last factor of ten in the rounds. */
export function slopeOf({ rounds, trials, experiment }: Result, { curves }: PolicyResult, curve: string): Fit {
  const { mean, se } = curves[curve];
  const points = rounds
    .map((x, at) => ({ x, mean: mean[at], half: halfInterval(se[at], trials) }))
    .filter(({ x }) => 10 * x >= experiment.horizon);
  return (points.length > 1 ? logLogSlope(points) : undefined) ?? { slope: null };
}

export const runSlopesTable = (result: Result, policies: readonly PolicyResult[]): Table => ({
  ...tableOf([
    ['policy', policies.map(({ label }) => label), true],
    ...result.experiment.regret.map((name): TableColumn => [
      `${name} regret`,
      policies.map((policy) => slopeText(slopeOf(result, policy, `${name}-regret`))),
    ]),
  ]),
  note: 'Regret grows about as round^slope over the last nine tenths of the rounds, by least squares on logarithmic axes. ± bounds the Monte Carlo error at 95%; n/a is where regret is not positive.',
});
