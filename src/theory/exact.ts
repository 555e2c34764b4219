import { type BanditFacts } from '../bandit/facts.ts';
import { filled } from '../common/arrays.ts';
import { type BanditModel, chainsOf, simplified } from '../inference/bandit.ts';
import { type Chain, joined } from '../inference/chain.ts';
import { momentsOf } from '../inference/distribution.ts';
import { ofArm } from '../inference/per-arm.ts';
import { chainDifference, chainViolation } from './chain-words.ts';
import { comparisonsFor, levelsAbout, type Scope, spreadArms, spreadRounds, visibleEvents } from './comparisons.ts';
import { differ, probabilityOf } from './probability.ts';
import { type Comparison, type Event, impliedBy, type Property, type Verdict, witnessOf } from './verdict.ts';

/** Two events that break a property, or that it `holds`; undefined where the model's structure does not settle it. */
type Finding = Comparison | 'holds' | undefined;

/** An arm of an AR(1) or modulated bandit: its rewards at a lag of n have the covariance `variance` × `persistence`^n. */
function armMoments(model: BanditModel & { kind: 'ar1' | 'modulated' }, arm: number) {
  if (model.kind === 'modulated') return { ...momentsOf(ofArm(model.prior, arm)), fading: ofArm(model.q, arm) };
  return { mean: ofArm(model.mean, arm), variance: ofArm(model.sd, arm) ** 2, fading: 1 - ofArm(model.gamma, arm) };
}

/** The levels that tell an arm's rewards apart, if they are normal. */
function levelsOf(model: BanditModel, arm: number, round = 1): number[] {
  if (model.kind === 'mixture') return model.parts.flatMap((part) => levelsOf(part, arm, round)).slice(0, 6);
  if (model.kind === 'ar1')
    return levelsAbout(ofArm(model.mean, arm), Math.hypot(ofArm(model.sd, arm), ofArm(model.noiseSd, arm)));
  return model.kind === 'schedule' && model.noiseSd !== undefined
    ? levelsAbout(model.meansAt(round)[arm], ofArm(model.noiseSd, arm))
    : [];
}

function firstViolation(
  chains: readonly Chain[],
  find: (chain: Chain, position: number) => Comparison | undefined,
): Finding {
  for (const [position, chain] of chains.entries()) {
    const found = find(chain, position);
    if (found) return found;
  }
  return 'holds';
}

function structuralFinding(given: BanditModel, arms: number, property: Property): Finding {
  const model = simplified(given);
  if (model.kind === 'ar1' || model.kind === 'modulated') {
    const moments = filled(arms, (arm) => armMoments(model, arm));
    const arm = moments.findIndex(({ variance, fading }) => variance > 0 && fading > 0 && fading < 1);
    if (arm < 0) return 'holds';
    const { mean, fading } = moments[arm];
    const pair = (later: number): Event =>
      [1, later].map((round) => ({ arm: arm + 1, round, ...(model.kind === 'ar1' && { above: mean }) }));
    return [pair(2), pair(fading < 0.01 ? 1 + Math.ceil(1 / fading) : 3)];
  }
  if (model.kind === 'schedule') {
    const start = model.meansAt(1);
    const movedArm = (round: number): number => model.meansAt(round).findIndex((mean, arm) => mean !== start[arm]);
    const round = model.rounds.find((one) => movedArm(one) >= 0) as number;
    const arm = movedArm(round);
    const level = model.noiseSd === undefined ? {} : { above: (start[arm] + model.meansAt(round)[arm]) / 2 };
    return [[{ arm: arm + 1, round: 1, ...level }], [{ arm: arm + 1, round, ...level }]];
  }
  // Each property is a set of linear constraints on a bandit's law, so a mixture keeps what all its members have.
  if (model.kind === 'mixture' && model.parts.every((part) => structuralFinding(part, arms, property) === 'holds'))
    return 'holds';
  const chains = chainsOf(model, arms);
  return chains && firstViolation(chains, (chain) => chainViolation(chain, property));
}

/** Rounds at which a model's means are known to change. */
const turningRounds = (model: BanditModel): readonly number[] =>
  model.kind === 'schedule'
    ? model.rounds.slice(0, 32)
    : model.kind === 'mixture'
      ? model.parts.flatMap(turningRounds).slice(0, 64)
      : [];

function scopeOf(models: BanditModel[], arms: readonly number[], horizon: number): Scope {
  const rounds = [...new Set([...spreadRounds(Math.max(4, horizon)), ...models.flatMap(turningRounds)])].sort(
    (a, b) => a - b,
  );
  const levels = (arm: number): number[] => models.flatMap((model) => levelsOf(model, arm - 1));
  return { arms, rounds, levels: levels(1).length > 0 ? levels : undefined };
}

const YES: Verdict = { verdict: 'yes', method: 'exact', witness: null };

/** The verdict of a finding or, without one, of the widest gap among the candidates. Undefined if there is none. */
function conclude(
  finding: Finding,
  candidates: () => Comparison[],
  models: readonly [BanditModel, BanditModel?],
): Verdict | undefined {
  if (finding === 'holds') return YES;
  const [own, other] = models;
  const measured = (finding ? [finding] : candidates()).map((events) => {
    const probabilities = [probabilityOf(own, events[0]), probabilityOf(other ?? own, events[1])] as const;
    return { events, probabilities, gap: Math.abs(probabilities[0] - probabilities[1]) };
  });
  // Normal probabilities are computed to an absolute error, so a gap in the far tails proves nothing.
  const [widest] = finding
    ? measured
    : measured.filter(({ probabilities, gap }) => differ(...probabilities) && gap > 1e-9).sort((a, b) => b.gap - a.gap);
  return (
    widest && {
      verdict: 'no',
      method: 'exact',
      witness: witnessOf(widest.events, widest.probabilities, other !== undefined),
    }
  );
}

/** Decides a property from the model alone. Undefined where there is no exact method. */
export function exactVerdict({ model, arms }: BanditFacts, property: Property, horizon: number): Verdict | undefined {
  if (!model) return undefined;
  const candidates = (): Comparison[] => {
    const all = comparisonsFor(scopeOf([model], spreadArms(arms.size), horizon));
    return impliedBy(property).flatMap((weaker) => all[weaker]);
  };
  return conclude(structuralFinding(model, arms.size, property), candidates, [model]);
}

/** Whether an arm is known, from its parameters alone, to look the same in two bandits with independent arms. */
function isSameArm(a: BanditModel, b: BanditModel, arm: number): boolean {
  if ((a.kind !== 'ar1' && a.kind !== 'modulated') || b.kind !== a.kind) return false;
  const [first, second] = [a, b].map((model) => {
    const { mean, variance, fading } = armMoments(model, arm);
    const lasting = variance * (1 - fading);
    const shape = model.kind === 'modulated' && lasting > 0 ? JSON.stringify(ofArm(model.prior, arm)) : '';
    return {
      shape,
      numbers: [
        mean,
        lasting,
        lasting > 0 ? fading : 0,
        model.kind === 'ar1' ? variance + ofArm(model.noiseSd, arm) ** 2 : 0,
      ],
    };
  });
  return first.shape === second.shape && first.numbers.every((value, i) => !differ(value, second.numbers[i]));
}

function equivalenceFinding(a: BanditModel, b: BanditModel, arms: number): Finding {
  if (a.kind === 'schedule' && b.kind === 'schedule' && a.stepwise && b.stepwise) {
    const noises = filled(arms, (arm) => [a, b].map(({ noiseSd }) => ofArm(noiseSd ?? -1, arm)));
    if (noises.some(([first, second]) => first !== second)) return undefined;
    for (const round of [...a.rounds, ...b.rounds].sort((x, y) => x - y)) {
      const [own, other] = [a.meansAt(round), b.meansAt(round)];
      const arm = own.findIndex((mean, i) => differ(mean, other[i]));
      if (arm < 0) continue;
      const event = [{ arm: arm + 1, round, ...(a.noiseSd !== undefined && { above: (own[arm] + other[arm]) / 2 }) }];
      return [event, event];
    }
    return 'holds';
  }
  let [own, other] = [chainsOf(a, arms), chainsOf(b, arms)];
  if (own && other && own.length !== other.length)
    [own, other] = [joined(own), joined(other)].map((chain) => chain && [chain]);
  return (
    own &&
    other &&
    firstViolation(own, (chain, position) => {
      const event = chainDifference(chain, other[position]);
      return event && [event, event];
    })
  );
}

/** Definition 11, for bandits with the same number of arms. Undefined where there is no exact method. */
export function exactEquivalence(first: BanditFacts, second: BanditFacts, horizon: number): Verdict | undefined {
  if (!first.model || !second.model) return undefined;
  const [a, b] = [simplified(first.model), simplified(second.model)];
  const suspects = filled(first.arms.size, (arm) => arm + 1).filter((arm) => !isSameArm(a, b, arm - 1));
  if (suspects.length === 0) return YES;
  const arms = spreadArms(suspects.length).map((position) => suspects[position - 1]);
  const candidates = (): Comparison[] => visibleEvents(scopeOf([a, b], arms, horizon)).map((event) => [event, event]);
  return conclude(equivalenceFinding(a, b, first.arms.size), candidates, [a, b]);
}
