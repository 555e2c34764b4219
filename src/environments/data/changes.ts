// How much the means in a user's data really vary, for the policies' `auto` tunings.
import { filled } from '../../common/arrays.ts';
import { type Change, variationOf } from '../expected-change.ts';

/** Samples are pooled into at most this many blocks, and this many sums over all the arms, which bounds the work. */
const MOST = { blocks: 1024, sums: 2 ** 24 };

/** Rewards or means, in the order of time. */
export interface Series {
  readonly values: ArrayLike<number>;
  /** Where each value is the successes among several samples: how many. */
  readonly counts?: Float64Array;
  readonly arms: number;
  readonly armOf: (sample: number) => number;
  /** The places where a change can be, as numbers of samples, from 0 at the first place to all at the last. */
  readonly places: { readonly count: number; readonly at: (place: number) => number };
  /** The pulls that one value stands for. */
  readonly pulls: number;
  /** The variance of one reward. Absent for Bernoulli rewards. */
  readonly variance?: number;
}

/** Each arm's count and total up to the end of each block. */
function runningSums({ values, counts: samples, arms, armOf, places }: Series) {
  const blocks = Math.min(places.count, MOST.blocks, Math.ceil(MOST.sums / arms));
  const edge = (block: number): number => places.at(Math.round((block * places.count) / blocks));
  const [counts, totals] = filled(2, () => new Float64Array((blocks + 1) * arms));
  for (let block = 0; block < blocks; block++) {
    for (const sums of [counts, totals]) sums.copyWithin((block + 1) * arms, block * arms, (block + 1) * arms);
    for (let i = edge(block), end = edge(block + 1); i < end; i++) {
      counts[(block + 1) * arms + armOf(i)] += samples ? samples[i] : 1;
      totals[(block + 1) * arms + armOf(i)] += values[i];
    }
  }
  const count = (from: number, to: number, arm: number): number => counts[to * arms + arm] - counts[from * arms + arm];
  const mean = (from: number, to: number, arm: number): number =>
    (totals[to * arms + arm] - totals[from * arms + arm]) / count(from, to, arm);
  return { blocks, count, mean };
}

/**
 * The changes that can be told from noise: binary segmentation, where a split must lower the deviance by (K + 1) ln T,
 * as in the Bayesian information criterion.
 */
export function changesFound(series: Series): Change {
  const { values, arms, pulls, variance } = series;
  const { blocks, count, mean } = runningSums(series);
  function gain(from: number, split: number, to: number): number {
    let deviance = 0;
    for (let arm = 0; arm < arms; arm++) {
      const [step, level] = [mean(from, split, arm) - mean(split, to, arm), mean(from, to, arm)];
      // An arm with no sample on one side has a step of NaN, and shows nothing.
      if (!(Math.abs(step) > 1e-9 * Math.abs(level))) continue;
      const spread = 1 / count(from, split, arm) + 1 / count(split, to, arm);
      deviance += step ** 2 / (variance ?? level * (1 - level)) / spread;
    }
    return deviance * pulls;
  }
  const samples = series.counts?.reduce((sum, own) => sum + own) ?? values.length;
  const penalty = (arms + 1) * Math.log(samples * pulls);
  function within(from: number, to: number): number[][] {
    const gains = filled(to - from - 1, (i) => gain(from, from + i + 1, to));
    const best = Math.max(...gains);
    if (!(best > penalty))
      return [filled(arms, (arm) => (count(from, to, arm) > 0 ? mean(from, to, arm) : mean(0, blocks, arm) || 0))];
    const split = from + gains.indexOf(best) + 1;
    return [...within(from, split), ...within(split, to)];
  }
  const levels = within(0, blocks);
  return { changes: levels.length - 1, variation: variationOf(levels) };
}

/** A table's cells, row by row. */
export interface Cells {
  readonly values: Float64Array;
  readonly arms: number;
}

/** The rows, from 0, that differ from the row above. */
export function changingRows({ values, arms }: Cells): number[] {
  const rows: number[] = [];
  for (let row = 1; row * arms < values.length; row++) {
    let i = row * arms;
    while (i < (row + 1) * arms && values[i] === values[i - arms]) i++;
    if (i < (row + 1) * arms) rows.push(row);
  }
  return rows;
}

/** A table as even play of the arms would see it, where each row is worth this many rounds. */
export const evenlyPlayed = ({ values, arms }: Cells, roundsPerRow: number): Series => ({
  values,
  arms,
  armOf: (cell) => cell % arms,
  places: { count: values.length / arms, at: (row) => row * arms },
  pulls: roundsPerRow / arms,
});

/** A table of means that mostly repeats its rows is a schedule, and each change counts. In any other, most rows differ by noise. */
export function changesOfMeans(cells: Cells, roundsPerRow: number, variance?: number): Change {
  const { values, arms } = cells;
  const changing = changingRows(cells);
  if (2 * changing.length >= values.length / arms)
    return changesFound({ ...evenlyPlayed(cells, roundsPerRow), variance });
  const levels = [0, ...changing].map((row) => Array.from(values.subarray(row * arms, (row + 1) * arms)));
  return { changes: changing.length, variation: variationOf(levels) };
}
