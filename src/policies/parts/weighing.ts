// How a policy weighs its samples, in the terms of Cortes et al. The discrepancy curve and that paper's bounds need it.
import type { Weighting } from '../../bandit/memory.ts';
import type { PolicyFacts } from '../../bandit/policy.ts';
import { WRAPPED } from '../../bandit/wrap.ts';

export interface Weighing {
  /** One, or for `inter` one for each window, the shortest first. */
  readonly weightings: readonly Weighting[];
  /** Which of the paper's algorithms the policy is, if any. */
  readonly algorithm?: { readonly name: 'weighted' | 'discrepancy' | 'approx' | 'inter'; readonly alpha: number };
}

const WEIGHING = Symbol('weighing');

/** The `annotations` with which a policy declares its weighing. */
export const weighed = (weighing: Weighing | undefined): PolicyFacts['annotations'] => ({ [WEIGHING]: weighing });

/** A wrapper has its base's weights, but is no longer its algorithm. */
export function weighingOf({ annotations = {} }: PolicyFacts): Weighing | undefined {
  const weighing = annotations[WEIGHING] as Weighing | undefined;
  return weighing && annotations[WRAPPED] ? { weightings: weighing.weightings } : weighing;
}

/** The `annotations` of a wrapper that changes its base's weights. */
export function reweighed(base: PolicyFacts, change: (weighting: Weighting) => Weighting): PolicyFacts['annotations'] {
  const weighing = weighingOf(base);
  return weighed(weighing && { weightings: weighing.weightings.map(change) });
}
