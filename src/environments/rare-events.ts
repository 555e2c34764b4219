// Independent rare events among many arms, found without a coin for each arm.
//
// An arm with a Poisson number of hits, of mean -ln(1 - q), has at least one with probability q. So a round draws the
// Poisson number of hits on all arms, and then an arm for each. Two hits on one arm are the same as one.
import { filled, total } from '../common/arrays.ts';
import { ln } from '../common/portable-log.ts';
import { atArm, mapArms, type PerArm } from '../inference/per-arm.ts';
import {
  type Axis,
  axis,
  constant,
  intZeros,
  loop,
  param,
  paramAlong,
  type Random,
  sizeOf,
  table,
  type Tensor,
  when,
  whereState,
  zeros,
} from '../tensor/index.ts';

/** A hit that is written out costs as much as the coins of this many arms, and as copying this many for later hits. */
const COST_OF_A_HIT = { coins: 8, copies: 2 };
const MOST_WRITTEN_OUT = 8;

/** With fewer arms the values are in registers, and a coin for each costs little. */
const FEWEST_FOR_RARE_EVENTS = 17;

/** With a mean of at most `MOST_WRITTEN_OUT`, more hits than this have a probability below 2^-46. */
const MOST_HITS = 48;

/** -ln(1 - q), by a series where 1 - q would round. */
const meanHits = (q: number): number => (q < 1e-5 ? q + (q * q) / 2 : -ln(1 - q));

/** For n from 0, the probability that a Poisson number is at least n. */
function poissonTails(mean: number): number[] {
  const terms = [1];
  while (terms.length <= MOST_HITS) terms.push((terms[terms.length - 1] * mean) / terms.length);
  return filled(MOST_HITS + 1, (n) => total(terms.slice(n)) / total(terms));
}

/**
 * Returns a function that gives each arm a new value with its probability q, and keeps the other values. Undefined if
 * the events are not rare enough for that to be quicker than a coin for each arm.
 */
export function rareRedraws(arms: Axis, q: PerArm, draw: (arm: Tensor, random: Random) => Tensor) {
  const most = meanHits([q].flat().reduce((a, b) => Math.max(a, b)));
  if (arms.size < FEWEST_FOR_RARE_EVENTS || most === 0 || !(most * arms.size <= MOST_WRITTEN_OUT)) return undefined;
  const tails = poissonTails(most * arms.size);
  const writtenOut = tails.slice(2).findIndex((later) => later * arms.size <= COST_OF_A_HIT.copies) + 1;
  if (writtenOut > Math.min(MOST_WRITTEN_OUT, arms.size / COST_OF_A_HIT.coins)) return undefined;
  const ofAnother = filled(MOST_HITS, (n) => (tails[n] > 0 ? tails[n + 1] / tails[n] : 0));
  const ofLater = table([axis('hits', MOST_HITS, { resizable: true })], ofAnother);
  // Hits fall on all arms at the largest rate, and an arm with a lower one ignores some.
  const kept =
    typeof q === 'number'
      ? undefined
      : paramAlong(
          arms,
          mapArms(q, (own) => meanHits(own) / most),
        );

  function afterHit(values: Tensor, isHit: Tensor, random: Random): Tensor {
    const drawn = () => {
      const arm = random.integer('arm', sizeOf(arms));
      return { arm, value: draw(arm, random), counts: kept ? random.chance('kept', atArm(kept, arm)) : constant(true) };
    };
    const { arm, value, counts } = when(isHit, drawn, { arm: intZeros(), value: zeros(), counts: constant(false) });
    return whereState(counts, values.setAt(arm, value), values);
  }

  return (first: Tensor, random: Random): Tensor => {
    let [values, isHit] = [first, random.chance('hit', param(ofAnother[0]))];
    for (let n = 1; n <= writtenOut; n++) {
      const own = random.child(`hit ${n}`);
      values = afterHit(values, isHit, own);
      isHit = when(isHit, () => own.chance('another', param(ofAnother[n])), constant(false));
    }
    const later = random.child('later hits');
    const afterTheRest = (): Tensor =>
      loop({
        times: MOST_HITS - writtenOut - 1,
        init: { values, isHit },
        while: (now) => now.isHit,
        step: (now, pass) => ({
          values: afterHit(now.values, now.isHit, later),
          isHit: later.chance('another', ofLater.at(pass.add(writtenOut + 1))),
        }),
      }).values;
    return when(isHit, afterTheRest, values);
  };
}
