// The one rule by which a setting, or a policy, is called level with the best.
import { betaCdf, normalCdf } from '../../inference/special.ts';
import { significantByHolm } from '../../statistics/holm.ts';

/** The two-sided p-value of a paired difference, by Student's t. It is 1 where the trials cannot show a difference. */
export function pairedPValue(difference: number, se: number, trials: number): number {
  const [t, freedom] = [Math.abs(difference) / se, trials - 1];
  if (freedom === 0 || Number.isNaN(t)) return 1;
  return freedom > 1000 ? 2 * normalCdf(-t) : betaCdf(freedom / (freedom + t ** 2), freedom / 2, 0.5);
}

/** Those of a table's comparisons that the best has won. The chance that any is among them by luck is at most 5%. */
export function beatenAmong<T>(rivals: readonly T[], pValueOf: (rival: T) => number): Set<T> {
  const verdicts = significantByHolm(rivals.map(pValueOf), 0.05);
  return new Set(rivals.filter((_, i) => verdicts[i]));
}
