// How far back an oracle must have watched some chains for its belief to be that of an endless past.
import { filled, total } from '../common/arrays.ts';
import { type Chain, isFrozen, mixingRounds } from './chain.ts';
import type { Vector } from './matrix.ts';

/** A short past is drawn whole and stored. It has at most this many rounds, and this many rewards. */
const MOST_STORED = { rounds: 4096, rewards: 2 ** 18 };
export const LONGEST_PAST = 2 ** 22;
/** The most that two states may still be confused by, as a share of the spread of the means. */
const TOLERANCE = 1e-3;

/** The chains that move, each once. */
export const movingChains = (chains: readonly Chain[]): Chain[] =>
  [...new Map(chains.map((chain) => [chain.transition, chain])).values()].filter((chain) => !isFrozen(chain));

/** The rounds in which all the chains forget their states, if that many can be stored. */
export function shortPast(chains: readonly Chain[], arms: number): number | undefined {
  const most = Math.max(1, Math.min(MOST_STORED.rounds, Math.floor(MOST_STORED.rewards / arms)));
  const longest = movingChains(chains).reduce(
    (sofar, chain) => Math.max(sofar, mixingRounds(chain, most) ?? Infinity),
    1,
  );
  return longest < Infinity ? longest : undefined;
}

/** The chance of taking one row of Bernoulli means for another falls by e to this power in each round. */
const bhattacharyyaDistance = (a: Vector, b: Vector): number =>
  -total(a.map((p, arm) => Math.log(Math.sqrt(p * b[arm]) + Math.sqrt((1 - p) * (1 - b[arm])))));

/** States with the same means are told apart only by where they lead, which this many of the longest stays show. */
const STAYS = 256;

/** The rounds of rewards that tell a chain's states apart. */
export function settlingRounds({ means, transition }: Chain): number {
  const stays = transition.map((row, state) => (row[state] < 1 ? 1 / (1 - row[state]) : 0));
  const byMoves = Math.max(MOST_STORED.rounds, STAYS * Math.max(...stays));
  const pairs = means.flatMap((a, i) => filled(i, (j) => [a, means[j]]));
  const gaps = pairs.map(([a, b]) => a.reduce((most, p, arm) => Math.max(most, Math.abs(p - b[arm])), 0));
  const allowed = TOLERANCE * gaps.reduce((a, b) => Math.max(a, b), 0);
  const needed = pairs.map(([a, b], i) =>
    gaps[i] === 0 ? byMoves : Math.log(gaps[i] / allowed) / bhattacharyyaDistance(a, b),
  );
  return Math.ceil(needed.reduce((a, b) => Math.max(a, b), 1));
}

/** The rounds after which each chain has forgotten its state, or its rewards have shown it. */
export const longPast = (chains: readonly Chain[]): number =>
  movingChains(chains).reduce(
    (sofar, chain) => Math.max(sofar, Math.min(mixingRounds(chain, LONGEST_PAST) ?? Infinity, settlingRounds(chain))),
    1,
  );
