// For each level of a partition tree: the odds that its block holds no change, against the mixture of the levels below.
import { ln } from '../../common/portable-log.ts';
import { constant, log1p, logistic, param, type State, type Tensor, where } from '../../tensor/index.ts';

export interface LevelOdds<S extends State = State> {
  /** Odds of arms^power - 1, which are at least even. */
  first(arms: number, power: number): S;
  /** The odds as a probability. */
  chance(odds: S): Tensor;
  /** The odds after a reward, and what this level and those below made of it together. */
  after(odds: S, own: Tensor, below: Tensor): { odds: S; mixture: Tensor };
}

/** ln(1 + e^x). */
const softplus = (x: Tensor): Tensor => x.maximum(0).add(log1p(x.abs().neg().exp()));

/** For predictions that are given as logarithms. */
export const logOdds: LevelOdds<Tensor> = {
  first: (arms, power) => param(power * ln(arms) + ln(1 - 1 / arms ** power)),
  chance: logistic,
  after(before, own, below) {
    const odds = before.add(own.sub(below));
    // The mixture is reckoned from the likelier side, so that large odds do not cancel.
    const side = where(before.greater(0), -1, 1);
    return {
      odds,
      mixture: where(before.greater(0), own, below).add(softplus(odds.mul(side)).sub(softplus(before.mul(side)))),
    };
  },
};

const STEP = 2 ** 40;

/**
 * For predictions that are probabilities. Odds are `digits` × STEP^`steps`, which needs no logarithm and cannot overflow.
 * With any steps, they are beyond STEP or its inverse, and so as good as certain.
 */
export const scaledOdds: LevelOdds<{ digits: Tensor; steps: Tensor }> = {
  first(arms, power) {
    let [digits, steps] = [1, 0];
    for (let i = 0; i < power; i++) if ((digits *= arms) > STEP) [digits, steps] = [digits / STEP, steps + 1];
    return { digits: param(steps > 0 ? digits : digits - 1), steps: param(steps) };
  },
  chance: ({ digits, steps }) => where(steps.equal(0), digits.div(digits.add(1)), steps.greater(0).toFloat()),
  after(before, own, below) {
    const [digits, { steps }] = [before.digits.mul(own.div(below)), before];
    const rises = digits.greater(where(steps.less(0), 1, STEP));
    const falls = digits.less(where(steps.greater(0), 1, 1 / STEP));
    return {
      odds: {
        digits: digits.mul(where(rises, 1 / STEP, where(falls, STEP, constant(1)))),
        steps: steps.add(where(rises, 1, where(falls, -1, constant(0)))),
      },
      mixture: below.add(scaledOdds.chance(before).mul(own.sub(below))),
    };
  },
};
