import { z } from 'zod';
import { ParamError, validate } from '../params/validate.ts';
import { halfInterval } from '../statistics/samples.ts';
import { objectiveOf } from './objective.ts';
import { judgedCurves, measuredRegrets, type Outline } from './outline.ts';
import { curvesOf } from './result.ts';
import type { Tally } from './tally.ts';

/** Fewer trials would give too rough a standard deviation to stop on. */
const FIRST_TRIALS = 256;
const MOST_GROWTH = 8;
/** Aims a little past the estimate, so that one more step usually suffices. */
const MARGIN = 1.1;

export const checkPrecision = (precision: unknown): number | undefined =>
  validate(z.object({ precision: z.number().positive().optional() }), { precision }).precision;

/**
 * The 95% half-interval of each policy's least certain final regret. Equal trials show no spread, but an event as
 * likely as 3 / trials may have been missed, so then the interval is what such an event could add.
 */
function intervals(outline: Outline, tallies: readonly Tally[]): { half: number; isFlat: boolean }[] {
  const notions = measuredRegrets(outline);
  return tallies.map((tally, i) => {
    const { trials } = tally.sums;
    const curves = curvesOf(tally, notions);
    const se = Math.max(
      ...judgedCurves(notions, objectiveOf(outline.experiment)).map((name) => curves[name].se.at(-1) ?? 0),
    );
    const range = outline.policies[i].regretRange ?? Infinity;
    const isFlat = se === 0 && range > 0;
    return { half: isFlat ? (3 * range) / trials : (halfInterval(se, trials) ?? Infinity), isFlat };
  });
}

const widest = (all: readonly { half: number }[]): number => all.reduce((most, { half }) => Math.max(most, half), 0);

export function firstTarget({ experiment: { trials }, log }: Outline, precision: number | undefined): number {
  if (precision === undefined) return trials;
  if (log) throw new ParamError('precision', "cannot go with a log: more trials do not shrink the log's own noise.");
  return Math.min(trials, FIRST_TRIALS);
}

/**
 * The trials to have next; those already done when that is enough. It depends on the exact sums alone, so a run stops
 * at the same trial however it was split or resumed.
 */
export function nextTarget(outline: Outline, tallies: readonly Tally[], precision: number): number {
  const { trials } = tallies[0].sums;
  const excess = widest(intervals(outline, tallies)) / precision;
  if (excess <= 1) return trials;
  return Math.min(outline.experiment.trials, Math.ceil(trials * Math.min(MOST_GROWTH, MARGIN * excess ** 2)));
}

/** What to say if the trials ran out before the precision was reached. */
export function shortfallNotices(outline: Outline, tallies: readonly Tally[], precision: number): string[] {
  const { trials } = tallies[0].sums;
  const short = intervals(outline, tallies)
    .map((interval, i) => ({ ...interval, label: outline.policies[i].label }))
    .filter(({ half }) => half > precision);
  const reached = widest(short.filter(({ isFlat }) => !isFlat));
  const needed = Math.ceil(trials * (reached / precision) ** 2);
  const flat = short.filter(({ isFlat }) => isFlat).map(({ label }) => label);
  const reasons = [
    reached > 0 &&
      needed < Infinity &&
      `the widest interval is ±${reached.toPrecision(3)}, and about ${needed.toLocaleString('en-US')} trials would do`,
    flat.length > 0 && `no spread was seen for ${flat.join(', ')}, so a rare event may have been missed`,
  ].filter(Boolean);
  const start = `The precision of ±${precision} was not reached at the limit of ${trials} trials`;
  return short.length > 0 ? [`${start}${reasons.length > 0 ? ': ' : ''}${reasons.join('; ')}.`] : [];
}
