import type { Plugin, Spec } from '../experiment/catalogue.ts';
import type { Classification, ClassifyOptions } from '../experiment/classify.ts';
import type { Result } from '../experiment/result.ts';
import type { Experiment } from '../experiment/schema.ts';
import { estimateColumn } from '../report/numbers.ts';
import type { Section } from '../report/page.ts';
import { finalOf } from '../report/ranking.ts';
import type { Estimate } from '../runtime/average.ts';
import { halfInterval } from '../statistics/samples.ts';

/** Something that a paper says, beside what was computed. */
export interface Claim {
  readonly claim: string;
  readonly paper: string;
  readonly computed: string;
  /** Null where the trials are too few to tell. */
  readonly holds: boolean | null;
}

export interface Finding extends Section {
  readonly claims?: readonly Claim[];
}

/** Runs with the user's backend, seed and number of trials. */
export interface Lab {
  simulate(experiment: Experiment, plugins?: readonly Plugin[]): Promise<Result>;
  classify(environment: Spec, options?: ClassifyOptions): Promise<Classification>;
}

export interface Reproduction {
  readonly name: string;
  readonly title: string;
  run(lab: Lab): Promise<Finding[]>;
}

/** A curve's final value for a policy, divided by the horizon. */
export function perRound(result: Result, curve: string, label?: string): Estimate {
  const { mean, se } = finalOf(result.policies.find((policy) => policy.label === label) ?? result.policies[0], curve);
  return { mean: mean / result.experiment.horizon, se: se / result.experiment.horizon };
}

/** a - b. Their errors are taken as independent, which overstates those of estimates that share a seed. */
export const difference = (a: Estimate, b: Estimate): Estimate => ({
  mean: a.mean - b.mean,
  se: Math.hypot(a.se, b.se),
});

/** Within 4 standard errors, and whatever the expected value was rounded by. */
export const agrees = ({ mean, se }: Estimate, expected: number, rounding = 1e-6): boolean =>
  Math.abs(mean - expected) <= 4 * se + rounding;

/** Whether a value is above 0: null where its 95% interval allows both. */
export const isPositive = ({ mean, se }: Estimate): Claim['holds'] =>
  Math.abs(mean) > 1.96 * se ? mean > 0 : se === 0 ? false : null;

/** The papers' numbers are shares and rewards in a round. A wider interval than this could hide a real difference. */
const WIDEST_SUPPORT = 0.01;

/** Whether a value is as expected: null where it agrees only because its interval is wide. */
export const isEqualTo = (measured: Estimate, expected: number, rounding?: number): Claim['holds'] =>
  agrees(measured, expected, rounding) && (1.96 * measured.se <= WIDEST_SUPPORT || null);

/** With its 95% interval. */
export const shown = ({ mean, se }: Estimate): string =>
  se === 0 ? String(Number(mean.toPrecision(6))) : estimateColumn([{ mean, half: halfInterval(se, Infinity) }])[0];

/** Runs asynchronous steps one after another, since each of them uses every core. */
export async function inTurn<T, R>(items: readonly T[], run: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) results.push(await run(item));
  return results;
}
