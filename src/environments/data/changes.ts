// How much a table's means really vary, for the policies' `auto` tunings.
import { filled } from '../../common/arrays.ts';
import { variationOf } from '../piecewise.ts';

/** Rows are pooled into at most this many blocks, which bounds the work. */
const MOST_BLOCKS = 1024;

export interface Means {
  /** Row by row. */
  readonly values: Float64Array;
  readonly arms: number;
  readonly roundsPerRow: number;
  /** The variance of one reward. Absent for Bernoulli rewards. */
  readonly variance?: number;
}

/** The rows, from 0, that differ from the row above. */
export function changingRows({ values, arms }: Pick<Means, 'values' | 'arms'>): number[] {
  const rows: number[] = [];
  for (let row = 1; row * arms < values.length; row++) {
    let i = row * arms;
    while (i < (row + 1) * arms && values[i] === values[i - arms]) i++;
    if (i < (row + 1) * arms) rows.push(row);
  }
  return rows;
}

/**
 * The levels between the changes that even play of the arms could tell from noise: binary segmentation, where a split
 * must lower the deviance by (K + 1) ln T, as in the Bayesian information criterion.
 */
function levelsOf({ values, arms, roundsPerRow, variance }: Means): number[][] {
  const rows = values.length / arms;
  const blocks = Math.min(rows, MOST_BLOCKS);
  const edge = (block: number): number => Math.round((block * rows) / blocks);
  const sums = new Float64Array((blocks + 1) * arms);
  for (let block = 0; block < blocks; block++) {
    sums.copyWithin((block + 1) * arms, block * arms, (block + 1) * arms);
    for (let i = edge(block) * arms; i < edge(block + 1) * arms; i++)
      sums[(block + 1) * arms + (i % arms)] += values[i];
  }
  const mean = (from: number, to: number, arm: number): number =>
    (sums[to * arms + arm] - sums[from * arms + arm]) / (edge(to) - edge(from));
  function gain(from: number, split: number, to: number): number {
    let distance = 0;
    for (let arm = 0; arm < arms; arm++) {
      const [step, level] = [mean(from, split, arm) - mean(split, to, arm), mean(from, to, arm)];
      if (Math.abs(step) > 1e-9) distance += step ** 2 / (variance ?? level * (1 - level));
    }
    return (distance * roundsPerRow) / arms / (1 / (edge(split) - edge(from)) + 1 / (edge(to) - edge(split)));
  }
  const penalty = (arms + 1) * Math.log(rows * roundsPerRow);
  function within(from: number, to: number): number[][] {
    const gains = filled(to - from - 1, (i) => gain(from, from + i + 1, to));
    const best = Math.max(...gains);
    if (!(best > penalty)) return [filled(arms, (arm) => mean(from, to, arm))];
    const split = from + gains.indexOf(best) + 1;
    return [...within(from, split), ...within(split, to)];
  }
  return within(0, blocks);
}

/** A table that mostly repeats its rows is a schedule, and each change counts. In any other, most rows differ by noise. */
export function changesOf(means: Means): { changes: number; variation: number } {
  const { values, arms } = means;
  const changing = changingRows(means);
  const levels =
    2 * changing.length < values.length / arms
      ? [0, ...changing].map((row) => Array.from(values.subarray(row * arms, (row + 1) * arms)))
      : levelsOf(means);
  return { changes: levels.length - 1, variation: variationOf(levels) };
}
