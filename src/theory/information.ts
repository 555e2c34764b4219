import { type BanditFacts } from '../bandit/facts.ts';
import { filled, total } from '../common/arrays.ts';
import { type Ar1Model, futureNoise, renewal } from '../inference/ar1.ts';
import { chainsOf, simplified } from '../inference/bandit.ts';
import { type Chain, isFrozen, isMemoryless, isRevealed } from '../inference/chain.ts';
import { momentsOf } from '../inference/distribution.ts';
import { dot, product, rowTimes, type Vector } from '../inference/matrix.ts';
import { isContinuous, modulatedChains } from '../inference/modulated.ts';
import { ofArm } from '../inference/per-arm.ts';
import { entropy } from '../inference/special.ts';

/** In nats. Infinity where a quantity is infinite, and NaN where there is no way to compute it. */
export interface InformationAmounts {
  /** V_T: the sum over rounds of what each round's rewards tell about all later ones. */
  readonly predictive: number;
  /** Proposition 1's bound on V_T, with the hidden state as S. */
  readonly proposition1: number;
  /** H(theta), for a bandit whose rewards are independent given a theta that never changes. */
  readonly entropy: number;
}

const NONE: InformationAmounts = { predictive: 0, proposition1: 0, entropy: 0 };
/** The most terms that an exact sum over the numbers of successes may have. */
const MOST_TERMS = 2e7;

/** The sum of term(state) over `count` steps of a state that settles. */
function sumUntilSettled<S>(
  count: number,
  first: S,
  term: (state: S) => number,
  next: (state: S) => S,
  same: (a: S, b: S) => boolean,
): number {
  let [sum, state] = [0, first];
  for (let step = 0; step < count; step++) {
    const following = next(state);
    if (same(state, following)) return sum + (count - step) * term(state);
    [sum, state] = [sum + term(state), following];
  }
  return sum;
}

function ofAr1Arm(model: Ar1Model, arm: number, horizon: number): InformationAmounts {
  const [gamma, sd, noiseSd] = [model.gamma, model.sd, model.noiseSd].map((one) => ofArm(one, arm));
  if (sd === 0 || gamma === 0) return NONE;
  if (gamma === 1)
    return { predictive: Math.log1p(horizon * (sd / noiseSd) ** 2) / 2, proposition1: Infinity, entropy: Infinity };
  const [noise, x] = [noiseSd ** 2, futureNoise(gamma, sd, noiseSd)];
  const predictive = sumUntilSettled(
    horizon,
    sd ** 2,
    (p) => Math.log((p + noise) / ((p * x) / (x + gamma ** 2 * p) + noise)) / 2,
    (p) => (gamma ** 2 * p * noise) / (p + noise) + renewal(gamma) * sd ** 2,
    (a, b) => a === b,
  );
  return {
    predictive,
    proposition1: ((horizon - 1) * Math.log1p(gamma ** 2) - Math.log(renewal(gamma))) / 2,
    entropy: NaN,
  };
}

/** I(theta; T rewards) = H(theta) - E H(theta | the number of successes). */
function learnedOfFrozenArm({ initial, means }: Chain, horizon: number): number {
  const times = (count: number, p: number): number => (count === 0 ? 0 : count * Math.log(p));
  let [left, logChoose] = [0, 0];
  for (let successes = 0; successes <= horizon; logChoose += Math.log((horizon - successes) / ++successes)) {
    const joint = initial.map(
      (p, j) => p * Math.exp(logChoose + times(successes, means[j][0]) + times(horizon - successes, 1 - means[j][0])),
    );
    left += entropy(joint) - entropy([total(joint)]);
  }
  return entropy(initial) - left;
}

/** I(S_2; S_1) + the sum of I(S_{t+2}; S_{t+1} | S_t), where each is a difference of conditional entropies. */
function markovBound({ initial, transition }: Chain, horizon: number): number {
  const [oneStep, twoSteps] = [transition, product(transition, transition)].map((matrix) => matrix.map(entropy));
  const next = (row: Vector): Vector => rowTimes(row, transition);
  const later = sumUntilSettled(
    horizon - 1,
    initial,
    (row) => dot(row, twoSteps) - dot(next(row), oneStep),
    next,
    (a, b) => a.every((p, state) => Math.abs(p - b[state]) < 1e-15),
  );
  return Math.max(0, entropy(next(initial)) - dot(initial, oneStep) + later);
}

function ofChain(chain: Chain, horizon: number): InformationAmounts {
  if (isMemoryless(chain)) return NONE;
  if (isFrozen(chain)) {
    const summable = chain.arms.length === 1 && horizon * chain.initial.length <= MOST_TERMS;
    return {
      predictive: summable ? learnedOfFrozenArm(chain, horizon) : NaN,
      proposition1: entropy(chain.initial),
      entropy: entropy(chain.initial),
    };
  }
  const proposition1 = markovBound(chain, horizon);
  return { predictive: isRevealed(chain) ? proposition1 : NaN, proposition1, entropy: NaN };
}

function ofIndependentParts({ model: given, arms }: BanditFacts, horizon: number): InformationAmounts[] | undefined {
  const model = given && simplified(given);
  if (!model) return undefined;
  const known = new Map<unknown, InformationAmounts>();
  const once = (key: unknown, compute: () => InformationAmounts): InformationAmounts =>
    known.get(key) ?? known.set(key, compute()).get(key)!;
  if (model.kind === 'schedule') return [NONE];
  if (model.kind === 'ar1') {
    return filled(arms.size, (arm) =>
      once([model.gamma, model.sd, model.noiseSd].map((one) => ofArm(one, arm)).join(), () =>
        ofAr1Arm(model, arm, horizon),
      ),
    );
  }
  if (model.kind !== 'modulated') return chainsOf(model, arms.size)?.map((chain) => ofChain(chain, horizon));
  return modulatedChains(model, arms.size).map((chain, arm) => {
    const [prior, q] = [ofArm(model.prior, arm), ofArm(model.q, arm)];
    if (q === 1 || momentsOf(prior).variance === 0) return NONE;
    return isContinuous(prior)
      ? { predictive: NaN, proposition1: Infinity, entropy: q === 0 ? Infinity : NaN }
      : once(chain.transition, () => ofChain(chain, horizon));
  });
}

/** What `run --bounds` reports of an environment. A quantity is null where the notes say why. */
export interface Information {
  /** V_T of Liu et al., in nats. */
  predictive: number | null;
  /** Their Proposition 1's bound on it. */
  proposition1: number | null;
  /** H(theta), for a stationary bandit. */
  entropy: number | null;
  notes: string[];
}

export function informationOf(environment: BanditFacts, horizon: number): Information {
  const parts = environment.rested ? undefined : ofIndependentParts(environment, horizon);
  if (!parts) {
    const why = environment.rested
      ? 'restless arms'
      : 'an AR(1), modulated or hidden-Markov model, or a fixed schedule';
    return { predictive: null, proposition1: null, entropy: null, notes: [`Predictive information needs ${why}.`] };
  }
  const notes: string[] = [];
  const summed = (field: keyof InformationAmounts, name: string, unknown?: string): number | null => {
    const sum = total(parts.map((part) => part[field]));
    const note =
      sum === Infinity
        ? `${name} is infinite, as a mean has a continuous distribution.`
        : Number.isNaN(sum)
          ? unknown
          : undefined;
    if (note) notes.push(note);
    return Number.isFinite(sum) ? sum : null;
  };
  return {
    predictive: summed(
      'predictive',
      'Predictive information',
      'Predictive information has no closed form in this model.',
    ),
    proposition1: summed('proposition1', "Proposition 1's bound"),
    entropy: summed('entropy', 'The entropy of theta'),
    notes,
  };
}
