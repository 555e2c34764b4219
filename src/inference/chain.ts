import { identity, type Matrix, normalized, product, rowTimes, type Vector } from './matrix.ts';

/** A hidden Markov chain that drives some arms. Given its state, their rewards are independent coins. */
export interface Chain {
  /** From 0, rising. */
  readonly arms: readonly number[];
  readonly initial: Vector;
  readonly transition: Matrix;
  /** [state][position in `arms`] */
  readonly means: Matrix;
}

/** Independent chains: one for all the arms, or one for each. */
export interface HiddenMarkovModel {
  readonly kind: 'hidden-markov';
  readonly chains: readonly Chain[];
}

/** Joining chains multiplies their states. Past this many, exact work gives way to other methods. */
export const MOST_JOINT_STATES = 128;

const squared = (matrix: Matrix): Matrix => product(matrix, matrix).map(normalized);

/** The long-run average of P^n. The lazy chain (I + P) / 2 converges to it even where P is periodic. */
export function longRunTransition({ transition }: Pick<Chain, 'transition'>): Matrix {
  let power: Matrix = identity(transition.length).map((row, i) => row.map((stay, j) => (stay + transition[i][j]) / 2));
  for (let doubling = 0; doubling < 64; doubling++) power = squared(power);
  return power;
}

/** The expected number of rounds that a chain spends in each state, among the first `rounds`. */
export function expectedVisits({ initial, transition }: Chain, rounds: number): Vector {
  // `block` has the visits of the first 2^n rounds, and `power` is P^(2^n).
  let [visits, block, power] = [initial.map(() => 0), initial, transition];
  const afterBlock = (later: Vector): number[] => rowTimes(later, power).map((count, state) => count + block[state]);
  for (let left = rounds; left > 0; left >>= 1) {
    if (left % 2 === 1) visits = afterBlock(visits);
    [block, power] = [afterBlock(block), squared(power)];
  }
  return visits;
}

/** Each state's long-run mean rewards, as [state][arm]. */
export const longRunMeans = (chain: Chain): Matrix => product(longRunTransition(chain), chain.means);

/** `longRunMeans` as it looks from a first state's means: averaged over the first states that have the same ones. */
export function longRunGivenMeans(chain: Chain): Matrix {
  const own = longRunMeans(chain);
  const looks = chain.means.map((row) => row.map(Math.fround).join());
  return looks.map((look, state) => {
    const alike = chain.initial.map((p, other) => (looks[other] === look ? p : 0));
    return alike.some((p) => p > 0) ? rowTimes(normalized(alike), own) : own[state];
  });
}

/** The first power of two n for which P^n passes a test, or undefined if that is over `most`. */
function roundsUntil(transition: Matrix, most: number, test: (power: Matrix) => boolean): number | undefined {
  let power = transition;
  for (let rounds = 1; rounds <= most; rounds *= 2, power = squared(power)) if (test(power)) return rounds;
  return undefined;
}

const isClose = (a: Vector, b: Vector): boolean => a.every((p, i) => Math.abs(p - b[i]) < 1e-4);

/** The rounds after which a chain is back at its initial distribution, to within 1e-4, from any state that it starts in. */
export const mixingRounds = ({ initial, transition }: Chain, most: number): number | undefined =>
  roundsUntil(transition, most, (power) => power.every((row, i) => initial[i] === 0 || isClose(row, initial)));

/** The rounds after which a chain's distribution is the same from every state, to within 1e-4. */
export const forgettingRounds = ({ transition }: Chain, most: number): number | undefined =>
  roundsUntil(transition, most, (power) => power.every((row) => isClose(row, power[0])));

export const isFrozen = ({ transition }: Chain): boolean => transition.every((row, state) => row[state] === 1);

export const isMemoryless = ({ transition }: Chain): boolean =>
  transition.every((row) => row.every((p, to) => p === transition[0][to]));

/** One arm whose reward is its state, so that the next reward leaves nothing for later ones to add. */
export const isRevealed = ({ arms, means }: Chain): boolean =>
  arms.length === 1 && means.length === 2 && means[0][0] % 1 === 0 && means[1][0] === 1 - means[0][0];

/** Detailed balance with respect to the initial distribution, which is then also the stationary one. */
export const isReversible = ({ initial, transition }: Chain): boolean =>
  transition.every((row, i) =>
    row.every((p, j) => Math.abs(initial[i] * p - initial[j] * transition[j][i]) <= 1e-6 * initial[i] * p),
  );

/** One chain for all the arms, if it has few enough states. */
export function joined(chains: readonly Chain[]): Chain | undefined {
  if (chains.reduce((states, { initial }) => states * initial.length, 1) > MOST_JOINT_STATES) return undefined;
  const pairs = <A, B, T>(a: readonly A[], b: readonly B[], join: (x: A, y: B) => T): T[] =>
    a.flatMap((x) => b.map((y) => join(x, y)));
  const outer = (a: Vector, b: Vector): Vector => pairs(a, b, (x, y) => x * y);
  return chains.reduce((a, b) => ({
    arms: [...a.arms, ...b.arms],
    initial: outer(a.initial, b.initial),
    transition: pairs(a.transition, b.transition, outer),
    means: pairs(a.means, b.means, (x, y) => [...x, ...y]),
  }));
}

/** The chain that starts in one of these, over the same arms, with the given probabilities. */
export function mixed(chains: readonly Chain[], weights: Vector): Chain {
  const only = (which: number, row: Vector): Vector =>
    chains.flatMap(({ initial }, i) => (i === which ? row : initial.map(() => 0)));
  return {
    arms: chains[0].arms,
    initial: chains.flatMap(({ initial }, i) => initial.map((p) => p * weights[i])),
    transition: chains.flatMap(({ transition }, i) => transition.map((row) => only(i, row))),
    means: chains.flatMap(({ means }) => means),
  };
}
