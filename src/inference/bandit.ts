import type { Ar1Model } from './ar1.ts';
import { type Chain, type HiddenMarkovModel, joined, mixed, MOST_JOINT_STATES } from './chain.ts';
import type { Vector } from './matrix.ts';
import { isContinuous, modulatedChains, type ModulatedModel } from './modulated.ts';
import { type PerArm, someArm } from './per-arm.ts';

/** Independent rewards whose means are a known function of the round: Bernoulli, or normal if `noiseSd` is given. */
export interface ScheduleModel {
  readonly kind: 'schedule';
  /** Rounds (from 1, rising) among which the means differ if they ever do, even beyond the horizon. */
  readonly rounds: readonly number[];
  /** The means hold from each of `rounds` to the next. */
  readonly stepwise: boolean;
  meansAt(round: number): Vector;
  readonly noiseSd?: PerArm;
}

export interface MixtureModel {
  readonly kind: 'mixture';
  readonly parts: readonly BanditModel[];
  readonly weights: Vector;
}

/** A probability model that filters and exact theory can work from. */
export type BanditModel = Ar1Model | ModulatedModel | HiddenMarkovModel | ScheduleModel | MixtureModel;

/** A schedule that never changes, as the model with known constant means. Any other model is returned as it is. */
export function simplified(model: BanditModel): BanditModel {
  if (model.kind !== 'schedule') return model;
  const mean = model.meansAt(1);
  if (model.rounds.some((round) => model.meansAt(round).some((value, arm) => value !== mean[arm]))) return model;
  const { noiseSd } = model;
  return noiseSd === undefined
    ? { kind: 'modulated', prior: mean, q: 0 }
    : { kind: 'ar1', gamma: 1, mean, sd: 0, noiseSd };
}

/** A model as independent finite chains, if it is exactly that. With `grid`, continuous priors are discretised. */
export function chainsOf(given: BanditModel, arms: number, grid?: number): readonly Chain[] | undefined {
  const model = simplified(given);
  if (model.kind === 'hidden-markov') return model.chains;
  if (model.kind === 'modulated')
    return grid || !someArm(model.prior, isContinuous) ? modulatedChains(model, arms, grid) : undefined;
  if (model.kind !== 'mixture') return undefined;
  const parts = model.parts.map((part) => chainsOf(part, arms)).map((chains) => chains && joined(chains));
  if (!parts.every((part) => part !== undefined)) return undefined;
  return parts.reduce((states, { initial }) => states + initial.length, 0) <= MOST_JOINT_STATES
    ? [mixed(parts, model.weights)]
    : undefined;
}
