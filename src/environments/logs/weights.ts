// Each event's weight: the inverse of the chance that its arm had. Without propensities, that is the arm's share of the
// events around it.
import { armCodes, type Codes, crossed, endOfTime, eventsByCode, type LogRows } from './rows.ts';

/** A stratum ends once it has this many events of each arm in each group. A pair with fewer in the whole log is stray. */
export const ENOUGH = 10;
/** It ends anyway at this multiple of what even shares would need, since an arm may have gone. */
const PATIENCE = 20;

/** The first row of each stratum of time, and then the number of rows. No stratum ends between equal times. */
function stratumEdges(rows: LogRows, pairs: Codes, enough: number): number[] {
  const { counts, arms } = rows;
  const wanted = eventsByCode(rows, pairs).filter((events) => events >= enough).length;
  const [edges, seen] = [[0], new Float64Array(pairs.size)];
  let [full, events] = [0, 0];
  for (let row = 0; row < arms.length;) {
    for (const end = endOfTime(rows, row); row < end; row++) {
      const [pair, count] = [pairs.codes[row], counts ? counts[row] : 1];
      if (seen[pair] < enough && seen[pair] + count >= enough) full++;
      seen[pair] += count;
      events += count;
    }
    if (wanted === 0 || (full < wanted && events < PATIENCE * enough * wanted)) continue;
    for (let i = edges[edges.length - 1]; i < row; i++) seen[pairs.codes[i]] = 0;
    edges.push(row);
    [full, events] = [0, 0];
  }
  // An unfinished last stratum joins the one before.
  return [...edges.slice(0, Math.max(1, edges.length - 1)), arms.length];
}

export interface Weighted {
  readonly weights: Float32Array;
  /** The first row of each stratum of time, and then the number of rows. */
  readonly edges: readonly number[];
}

/** `groups` are the kinds of round that a policy can tell apart. */
export function weighted(rows: LogRows, groups: Codes | undefined, enough = ENOUGH): Weighted {
  const { counts, propensities } = rows;
  const settings = crossed(groups, rows.strata);
  const pairs = crossed(settings, armCodes(rows));
  const edges = stratumEdges(rows, pairs, enough);
  if (propensities) return { edges, weights: propensities.map((chance) => 1 / chance) };
  const weights = new Float32Array(rows.arms.length);
  const [ofPair, ofSetting] = [new Float64Array(pairs.size), new Float64Array(settings?.size ?? 1)];
  const settingOf = (row: number): number => (settings ? settings.codes[row] : 0);
  for (let stratum = 1; stratum < edges.length; stratum++) {
    const [from, to] = [edges[stratum - 1], edges[stratum]];
    for (let row = from; row < to; row++) {
      ofPair[pairs.codes[row]] += counts ? counts[row] : 1;
      ofSetting[settingOf(row)] += counts ? counts[row] : 1;
    }
    for (let row = from; row < to; row++) weights[row] = ofSetting[settingOf(row)] / ofPair[pairs.codes[row]];
    for (let row = from; row < to; row++) ofPair[pairs.codes[row]] = ofSetting[settingOf(row)] = 0;
  }
  return { edges, weights };
}
