import { type Axis, constant, iota, type Tensor, where } from '../tensor/index.ts';
import { chosenArm } from './arm-choice.ts';
import type { Action, Decision } from './round.ts';

/** A pull that overrides the policy's own wherever `now` holds. */
export interface ForcedPull {
  readonly now: Tensor;
  readonly arm: Tensor;
}

const LARGEST_FLOAT = 3.4e38;

/** Scores under which the forced arm alone is best. */
export const forcing = ({ now, arm }: ForcedPull, score: Tensor, arms: Axis): Tensor =>
  where(now, iota(arms).equal(arm).toFloat(), score);

/** Only an arm that is available can be forced. */
export const ifAvailable = ({ now, arm }: ForcedPull, { observation }: Decision): ForcedPull => ({
  now: observation?.available ? now.and(observation.available.at(arm)) : now,
  arm,
});

/** Scores with the forced arm at the top. Among several plays, the other arms keep their order. */
export function forcedScores(forced: ForcedPull, score: Tensor, { plays }: Pick<Decision, 'plays'>): Tensor {
  const arms = score.axes.find(({ name }) => name === 'arms');
  // Scores without the arms' axis are refused where they are ranked.
  if (!arms) return score;
  if (!plays) return forcing(forced, score, arms);
  return where(forced.now.and(iota(arms).equal(forced.arm)), Infinity, constant(LARGEST_FLOAT).minimum(score));
}

/** The action with a forced pull in it. Among several plays, that takes the last one's place. */
export function forcedAction(forced: ForcedPull, action: Action, { plays }: Decision): Action {
  const [arm, { scores, fromNaN }] = [chosenArm(action, plays), action];
  if (plays) {
    const replaces = forced.now.and(arm.notEqual(forced.arm).all()).and(iota(plays).equal(plays.size - 1));
    return { ...action, arm: where(replaces, forced.arm, arm) };
  }
  return {
    ...action,
    arm: where(forced.now, forced.arm, arm),
    // A NaN does no harm in a choice that is overruled.
    fromNaN: fromNaN?.and(forced.now.not()),
    scores: scores && (() => forcedScores(forced, scores(), {})),
  };
}
