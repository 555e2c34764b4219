// Index policies in float64. Each follows a simulated history, and scores every arm in every round.
import seedrandom from 'seedrandom';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { History } from './histories.ts';

/** Wins and losses are kept apart, since even float64 loses a discounted loss in their sum. */
type Score<Result> = (wins: number, losses: number, logTime: number) => Result;

export interface IndexTwin {
  readonly policy: Spec;
  readonly arms?: number;
  readonly discount?: number;
  readonly window?: number;
  /** The index of an arm with no sample; by default Infinity. */
  readonly unsampled?: number;
  readonly index: Score<number>;
  /** Whether an index is above a value, where that is quicker to tell than the index is to find. */
  readonly exceeds?: (value: number) => Score<boolean>;
}

const mean: Score<number> = (wins, losses) => wins / (wins + losses);
const ucb: Score<number> = (wins, losses, logTime) =>
  mean(wins, losses, 0) + Math.sqrt((2 * logTime) / (wins + losses));

/** Whether the largest q with n kl(mean, q) <= ln t has a -ln(1 - q) above y. */
function klExceeds(y: number): Score<boolean> {
  const logQ = Math.log1p(-Math.exp(-y));
  return (wins, losses, logTime) => {
    const logRest = Math.log(losses / (wins + losses));
    if (losses === 0 || -logRest > y) return y < Number.MAX_VALUE;
    const ofWins = wins > 0 ? wins * (Math.log(wins / (wins + losses)) - logQ) : 0;
    return ofWins + losses * (logRest + y) < logTime;
  };
}

/** -ln(1 - q), by bisection. */
const klReach: Score<number> = (wins, losses, logTime) => {
  if (losses === 0) return Number.MAX_VALUE;
  let [low, high] = [0, (logTime + wins + losses) / losses];
  while (high - low > 1e-8 * high) {
    const middle = (low + high) / 2;
    [low, high] = klExceeds(middle)(wins, losses, logTime) ? [middle, high] : [low, middle];
  }
  return high;
};

const discountedUcb = (discount: number): IndexTwin => ({
  policy: { type: 'discounted-ucb', discount },
  discount,
  index: ucb,
});
const discountedKl = (discount: number, arms: number): IndexTwin => ({
  policy: { type: 'discounted-kl-ucb', discount },
  ...{ discount, arms, index: klReach, exceeds: klExceeds },
});

export const INDEX_TWINS: [string, IndexTwin][] = [
  ['ucb', { policy: 'ucb', index: ucb }],
  ['discounted-kl-ucb', discountedKl(0.993, 21)],
  ['sliding-window-ucb', { policy: { type: 'sliding-window-ucb', window: 1000 }, window: 1000, index: ucb }],
  ['greedy', { policy: { type: 'epsilon-greedy', epsilon: 0, initial: 0 }, unsampled: 0, index: mean }],
  ['discounted-ucb', { ...discountedUcb(0.993), arms: 331 }],
  ['discounted-ucb with a slow decay', { ...discountedUcb(0.9995), arms: 331 }],
  ['discounted-ucb on too few arms for a tournament', { ...discountedUcb(0.99), arms: 21 }],
  ['discounted-kl-ucb with a slow decay', discountedKl(0.9995, 43)],
  ['discounted-kl-ucb in a tournament', discountedKl(0.9995, 403)],
];

/**
 * A float32 weight is a product of n rounded factors, and so within about √n 2^-24 of its value. That is 2e-6 for the
 * longest memory without compensation. KL-UCB can rest on one weight that is many memories old, and gets ten times that.
 */
const toleranceOf = ({ exceeds }: IndexTwin): number => (exceeds ? 2e-5 : 2e-6);

/** Counts the rounds in which another arm's index was higher. Where arms tied, it notes the pulled one's place among them. */
export function judged(
  twin: IndexTwin,
  usualArms: number,
  { skipped, arms, rewards }: History,
  start?: { pulls: number[]; wins: number[] },
) {
  const { arms: size = usualArms, discount = 1, window = Infinity, unsampled = Infinity, index } = twin;
  const wins = Float64Array.from({ length: size }, (_, k) => start?.wins[k] ?? 0);
  const losses = wins.map((won, k) => (start?.pulls[k] ?? 0) - won);
  // Without the sums of the skipped rounds, the twin must first forget them.
  const burnIn = skipped === 0 || start ? 0 : Math.min(window, 25 / (1 - discount));
  const uniform = seedrandom(`places ${arms.slice(0, 50).join()}`);
  const found = { wrong: 0, places: [] as number[] };

  function judge(arm: number, rounds: number): void {
    const logTime = Math.log(Math.max(1, discount < 1 ? (1 - discount ** rounds) / (1 - discount) : rounds));
    const indexOf = (k: number): number => (wins[k] + losses[k] > 0 ? index(wins[k], losses[k], logTime) : unsampled);
    const limit = indexOf(arm) * (1 + toleranceOf(twin));
    const exceeds = twin.exceeds?.(limit);
    let [isWrong, before, tied] = [false, 0, 0];
    for (let k = 0; k < size; k++) {
      if (wins[k] === wins[arm] && losses[k] === losses[arm]) {
        before += Number(k < arm);
        tied++;
      } else if (exceeds && wins[k] + losses[k] > 0) isWrong ||= exceeds(wins[k], losses[k], logTime);
      else isWrong ||= indexOf(k) > limit;
    }
    found.wrong += Number(isWrong);
    if (tied > 1) found.places.push((before + uniform()) / tied);
  }

  arms.forEach((arm, t) => {
    if (t >= burnIn) judge(arm, Math.min(skipped + t, window));
    for (let k = 0; k < size && discount < 1; k++) {
      wins[k] *= discount;
      losses[k] *= discount;
    }
    (rewards[t] ? wins : losses)[arm]++;
    if (t >= window) (rewards[t - window] ? wins : losses)[arms[t - window]]--;
  });
  return found;
}
