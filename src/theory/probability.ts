import { filled, total } from '../common/arrays.ts';
import type { Ar1Model } from '../inference/ar1.ts';
import type { BanditModel, ScheduleModel } from '../inference/bandit.ts';
import type { Chain } from '../inference/chain.ts';
import { type Distribution, finiteForm } from '../inference/distribution.ts';
import { dot, type Matrix, product, rowTimes, type Vector } from '../inference/matrix.ts';
import type { ModulatedModel } from '../inference/modulated.ts';
import { ofArm } from '../inference/per-arm.ts';
import { normalCdf } from '../inference/special.ts';
import type { Event } from './verdict.ts';

const multiplied = (factors: Vector): number => factors.reduce((a, b) => a * b, 1);

/** The product over independent arms. `ofOneArm` gets an arm (from 0) and its own conditions. */
const overArms = (event: Event, ofOneArm: (arm: number, own: Event) => number): number =>
  multiplied(
    [...new Set(event.map(({ arm }) => arm))].map((arm) =>
      ofOneArm(
        arm - 1,
        event.filter((one) => one.arm === arm),
      ),
    ),
  );

/** For 0/1 rewards, a level below 0 always holds and one of 1 or more never does. */
const forCoins = (event: Event, allPay: (coins: Event) => number): number =>
  event.some(({ above = 0 }) => above >= 1) ? 0 : allPay(event.filter(({ above = 0 }) => above >= 0));

/** E theta^k */
function rawMoment(prior: Distribution, k: number): number {
  const finite = finiteForm(prior);
  if (finite)
    return dot(
      finite.weights,
      finite.values.map((value) => value ** k),
    );
  if (typeof prior === 'object' && 'beta' in prior) {
    const [a, b] = prior.beta;
    return multiplied(filled(k, (i) => (a + i) / (a + b + i)));
  }
  if (typeof prior !== 'object' || !('uniform' in prior)) throw new Error('a Bernoulli mean needs a prior on [0, 1]');
  const [low, high] = prior.uniform;
  return total(filled(k + 1, (i) => low ** i * high ** (k - i))) / (k + 1);
}

/** Sums over where the redraws fall. `runs[k]` is the weight of the last k + 1 rewards sharing one mean. */
const modulated = ({ prior, q }: ModulatedModel, event: Event): number =>
  overArms(event, (arm, own) => {
    const closed = (runs: Vector): number =>
      total(runs.map((weight, k) => weight * rawMoment(ofArm(prior, arm), k + 1)));
    let runs = [1];
    for (let i = 1; i < own.length; i++) {
      const redrawn = -Math.expm1((own[i].round - own[i - 1].round) * Math.log1p(-ofArm(q, arm)));
      runs = [redrawn * closed(runs), ...runs.map((weight) => weight * (1 - redrawn))];
    }
    return closed(runs);
  });

function afterRounds(row: Vector, transition: Matrix, rounds: number): Vector {
  for (; rounds > 2 * row.length; rounds = Math.floor(rounds / 2), transition = product(transition, transition)) {
    if (rounds % 2 === 1) row = rowTimes(row, transition);
  }
  for (; rounds > 0; rounds--) row = rowTimes(row, transition);
  return row;
}

function inChain({ arms, initial, transition, means }: Chain, event: Event): number {
  let [row, now] = [initial, 1];
  for (const { arm, round } of event.filter((one) => arms.includes(one.arm - 1))) {
    row = afterRounds(row, transition, round - now).map((p, state) => p * means[state][arms.indexOf(arm - 1)]);
    now = round;
  }
  return total(row);
}

/** How many standard deviations the mean is above the level. */
const margin = (mean: number, sd: number, above = 0.5): number =>
  sd > 0 ? (mean - above) / sd : mean > above ? 40 : -40;

/** P(X < h and Y < k) for standard normals, by Simpson's rule on Plackett's integral over the correlation's angle. */
function bivariateNormalCdf(h: number, k: number, correlation: number): number {
  const [panels, end] = [400, Math.asin(correlation)];
  const density = (angle: number): number =>
    Math.exp(-((h - k) ** 2) / (2 * Math.cos(angle) ** 2) - (h * k) / (1 + Math.sin(angle)));
  const sum = total(filled(panels + 1, (i) => density((end * i) / panels) * (i % panels === 0 ? 1 : 2 + 2 * (i % 2))));
  return normalCdf(h) * normalCdf(k) + (sum * end) / (6 * Math.PI * panels);
}

const autoregressive = (model: Ar1Model, event: Event): number =>
  overArms(event, (arm, own) => {
    const [gamma, mean, sd, noiseSd] = [model.gamma, model.mean, model.sd, model.noiseSd].map((one) => ofArm(one, arm));
    const margins = own.map(({ above }) => margin(mean, Math.hypot(sd, noiseSd), above));
    if (own.length === 1 || gamma * sd === 0) return multiplied(margins.map(normalCdf));
    if (own.length > 2) return NaN;
    return bivariateNormalCdf(
      margins[0],
      margins[1],
      gamma ** (own[1].round - own[0].round) / (1 + (noiseSd / sd) ** 2),
    );
  });

function scheduled({ meansAt, noiseSd }: ScheduleModel, event: Event): number {
  const meanOf = ({ arm, round }: Event[number]): number => meansAt(round)[arm - 1];
  if (noiseSd === undefined) return forCoins(event, (coins) => multiplied(coins.map(meanOf)));
  return multiplied(event.map((one) => normalCdf(margin(meanOf(one), ofArm(noiseSd, one.arm - 1), one.above))));
}

/** An event's exact probability; NaN for more than two correlated normal rewards, which have no closed form. */
export function probabilityOf(model: BanditModel, event: Event): number {
  switch (model.kind) {
    case 'ar1':
      return autoregressive(model, event);
    case 'modulated':
      return forCoins(event, (coins) => modulated(model, coins));
    case 'hidden-markov':
      return forCoins(event, (coins) => multiplied(model.chains.map((chain) => inChain(chain, coins))));
    case 'schedule':
      return scheduled(model, event);
    case 'mixture':
      return dot(
        model.weights,
        model.parts.map((part) => probabilityOf(part, event)),
      );
  }
}

/** The relative difference below which two exact probabilities count as equal. */
export const TOLERANCE = 1e-9;

export const differ = (a: number, b: number): boolean =>
  Math.abs(a - b) > TOLERANCE * Math.max(Math.abs(a), Math.abs(b));
