import { filled, total } from '../common/arrays.ts';
import {
  accumulate,
  type Axis,
  axis,
  coinEntropy,
  expm1,
  iota,
  loop,
  mapState,
  param,
  paramAlong,
  type Random,
  runningSum,
  type RunningSum,
  sizeOf,
  SLOW_DECAY,
  table,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import { type Chain, isFrozen, isMemoryless, isRevealed } from './chain.ts';
import { type Filter, logOfFactor, type Predictor } from './filter.ts';
import { type Matrix, product } from './matrix.ts';
import { atArm, ofArm, type PerArm } from './per-arm.ts';
import { pooledFuture } from './pooled-future.ts';

/** Chains as tensors. A belief has the axes [arms, states] with one chain an arm, and [states] with one for all. */
export function chainTensors(chains: readonly Chain[], arms: Axis) {
  const perArm = chains.length === arms.size;
  const count = chains.reduce((most, { initial }) => Math.max(most, initial.length), 1);
  const [states, targets] = [axis('states', count), axis('targets', count)];
  const own = perArm ? [arms] : [];
  // Arms that share one chain's arrays share its tables too.
  const distinct = chains.every(
    ({ transition, means }) => transition === chains[0].transition && means === chains[0].means,
  )
    ? [chains[0]]
    : chains;
  const tabulate = (axes: Axis[], entries: (chain: Chain) => number[]): Tensor =>
    table([...(distinct.length > 1 ? own : []), ...axes], distinct.flatMap(entries));
  const byState = (at: (chain: Chain, state: number) => number | undefined): Tensor =>
    tabulate([states], (chain) => filled(count, (state) => at(chain, state) ?? 0));
  const byMove = (at: (chain: Chain, from: number, to: number) => number | undefined): Tensor =>
    tabulate([states, targets], (chain) =>
      filled(count * count, (i) => at(chain, Math.floor(i / count), i % count) ?? 0),
    );
  const initial = byState((chain, state) => chain.initial[state]);
  const byMean = (derive: (mean: number) => number): Tensor =>
    perArm
      ? byState((chain, state) => derive(chain.means[state]?.[0] ?? 0))
      : table([states, arms], chains[0].means.flat().map(derive));
  const means = byMean((mean) => mean);
  const transition = () => byMove((chain, from, to) => chain.transition[from]?.[to]);
  return {
    perArm,
    own,
    states,
    targets,
    initial,
    means,
    /** The probability of a reward of 0. */
    misses: byMean((mean) => 1 - Math.fround(mean)),
    tabulate,
    byState,
    byMove,
    transition,
    /** Each arm's mean in the given hidden state. */
    meansIn: (state: Tensor, of = means): Tensor => of.at({ states: state }).broadcast(arms),
    drawFirst: (random: Random): Tensor => random.categorical('state', initial, states, ...own),
    drawNext: (state: Tensor, random: Random): Tensor =>
      drawMove(random, transition().at({ states: state }), state, targets, own),
  };
}

/** Whether to leave a state is decided by `chance`, so that a probability of 1e-9 is still 1e-9. */
export function drawMove(random: Random, row: Tensor, state: Tensor, targets: Axis, own: Axis[]): Tensor {
  const others = where(iota(targets).equal(state), 0, row);
  return where(
    random.chance('leave', others.sum(targets), ...own),
    random.categorical('target', others, targets, ...own),
    state,
  );
}

type Tensors = ReturnType<typeof chainTensors>;

/** How a belief, a likelihood and a hidden state each move by one round. */
interface Motion {
  readonly slow: boolean;
  /** b P - b */
  change(belief: Tensor): Tensor;
  /** b P^n, for n up to `most`. */
  power(most: number): (belief: Tensor, rounds: Tensor) => Tensor;
  /** P x */
  back(likelihood: Tensor): Tensor;
  drawNext(state: Tensor, random: Random): Tensor;
}

/** b P^n, as a product of P, P², P⁴ and so on, which the host works out in float64. */
function bySquaring({ states, targets, tabulate }: Tensors, most: number): ReturnType<Motion['power']> {
  const bits = axis('bits', Math.floor(Math.log2(most)) + 1, { resizable: true });
  const squares = tabulate([bits, states, targets], ({ transition }) => {
    const powers = [
      filled(states.size, (from) => filled(states.size, (to) => transition[from]?.[to] ?? 0)),
    ] as Matrix[];
    while (powers.length < bits.size) powers.push(product(powers[powers.length - 1], powers[powers.length - 1]));
    return powers.flat(2);
  });
  const moved = (belief: Tensor, bit: Tensor): Tensor =>
    belief
      .mul(squares.at({ bits: bit }))
      .sum(states)
      .at({ targets: iota(states) });
  return (first, rounds) =>
    loop({
      times: bits.size,
      init: { belief: first, left: rounds },
      while: ({ left }) => left.greater(0),
      step: ({ belief, left }, bit) => ({
        belief: where(left.mod(2).equal(1), moved(belief, bit), belief),
        left: left.floorDiv(2),
      }),
    }).belief;
}

function generalMotion(chains: readonly Chain[], tensors: Tensors): Motion {
  const { states, targets, byMove, transition, drawNext } = tensors;
  const leaving = (chain: Chain, from: number): number =>
    total(chain.transition[from]?.filter((_, to) => to !== from) ?? []);
  const generator = byMove((chain, from, to) => (from === to ? -leaving(chain, from) : chain.transition[from]?.[to]));
  const moves = transition();
  return {
    slow: chains.some((chain) =>
      chain.initial.some((_, from) => leaving(chain, from) > 0 && leaving(chain, from) < SLOW_DECAY),
    ),
    change: (belief) =>
      belief
        .mul(generator)
        .sum(states)
        .at({ targets: iota(states) }),
    power: (most) => (chains.every(isFrozen) ? (belief) => belief : bySquaring(tensors, most)),
    back: (likelihood) => moves.mul(likelihood.at({ states: iota(targets) })).sum(targets),
    drawNext,
  };
}

/** Redrawing from the prior costs one term a state, not one for each pair. */
function redrawMotion(q: PerArm, arms: Axis, { states, initial, drawFirst }: Tensors): Motion {
  const rate = paramAlong(arms, q);
  return {
    slow: [q].flat().some((one) => one > 0 && one < SLOW_DECAY),
    change: (belief) => initial.sub(belief).mul(rate),
    power: () => (belief, rounds) => {
      const redrawn = expm1(rounds.toFloat().mul(paramAlong(arms, q, (one) => logOfFactor(1 - one)))).neg();
      return belief.add(initial.sub(belief).mul(redrawn));
    },
    back: (likelihood) => likelihood.add(likelihood.mul(initial).sum(states).sub(likelihood).mul(rate)),
    drawNext: (state, random) => where(random.chance('redraw', rate, arms), drawFirst(random), state),
  };
}

/** The forward algorithm. `q` is given where the chains are those of a modulated bandit. */
export function chainFilter(chains: readonly Chain[], arms: Axis, q?: PerArm) {
  const tensors = chainTensors(chains, arms);
  const { perArm, own, states, initial, means, misses, meansIn } = tensors;
  const motion = q === undefined ? generalMotion(chains, tensors) : redrawMotion(q, arms, tensors);
  const frozen = table(
    own,
    chains.map((chain) => Number(isFrozen(chain))),
  ).greater(0);
  const predictsExactly = chains.every((chain) => isFrozen(chain) || isMemoryless(chain) || isRevealed(chain));

  const likelihood = (reward: Tensor, ofArms = (all: Tensor) => all): Tensor =>
    where(reward.greater(0.5), ofArms(means), ofArms(misses));
  const likelihoodOfAll = (rewards: Tensor): Tensor => {
    if (perArm) return likelihood(rewards);
    const logs = likelihood(rewards).log().sum(arms);
    return logs.sub(logs.max().maximum(-1e30)).exp();
  };
  /** A reward that the model rules out sends the belief back to the prior. */
  const posterior = (belief: RunningSum, weights: Tensor, prior = initial): RunningSum => {
    const evidence = belief.value.mul(weights).sum(states);
    const scaled = mapState(belief, (part) => part.mul(weights).div(evidence));
    return whereState(
      evidence.greater(0),
      scaled,
      runningSum(prior.broadcast(...belief.value.axes), { compensated: motion.slow }),
    );
  };
  const mean = ({ value }: RunningSum): Tensor => value.mul(means).sum(states).broadcast(arms);
  const init = (): RunningSum => runningSum(zeros(...own, states).add(initial), { compensated: motion.slow });
  const drawState = ({ value }: RunningSum, random: Random): Tensor => random.categorical('theta', value, states);

  /** The likelihood, up to a factor, of `later[l]` being the rewards l + 1 rounds after each state. */
  const likelihoodOfLater = (later: Tensor, ahead: Axis): Tensor =>
    loop({
      times: ahead.size,
      init: zeros(...own, states).add(1),
      step(beta, pass) {
        const joint = beta.mul(likelihoodOfAll(later.at({ ahead: sizeOf(ahead).sub(pass).sub(1) })));
        return motion.back(joint.div(joint.max(states).maximum(1e-37)));
      },
    });

  /** Draws the rewards of the rounds after `state`, and takes them in as evidence about it. */
  function givenFuture(belief: RunningSum, state: Tensor, random: Random, rounds: number): RunningSum {
    const ahead = axis('ahead', predictsExactly ? 1 : rounds, { resizable: true });
    const { later } = loop({
      times: ahead.size,
      init: { state, later: zeros(ahead, arms) },
      step({ state: current, later: sofar }, pass) {
        const next = motion.drawNext(current, random.child('ahead'));
        return { state: next, later: sofar.setAt({ ahead: pass }, random.chance('later', meansIn(next)).toFloat()) };
      },
    });
    // A state that never changes is revealed by the whole future, which no finite look-ahead would do.
    return posterior(belief, where(frozen, iota(states).equal(state).toFloat(), likelihoodOfLater(later, ahead)));
  }

  function predictor(lookahead?: number): Predictor<RunningSum> {
    if (predictsExactly || lookahead !== undefined) {
      return {
        rounds: predictsExactly ? undefined : lookahead,
        sample: (belief, random) => mean(givenFuture(belief, drawState(belief, random), random, lookahead ?? 1)),
      };
    }
    const pooled = chains.map((chain) => ({ ...chain, q: q === undefined ? q : ofArm(q, chain.arms[0]) }));
    const future = pooledFuture(pooled, states, own);
    return {
      rounds: future.rounds,
      sample(belief, random) {
        const joint = belief.value.mul(future.draw(drawState(belief, random), random));
        return joint.mul(means).sum(states).div(joint.sum(states)).broadcast(arms);
      },
    };
  }

  /** I(next reward; later rewards) = H(what the future shows) - E H(that, given the state). */
  function information({ value }: RunningSum): Tensor {
    const shown = where(frozen, means, motion.back(means.broadcast(arms)));
    const gain = coinEntropy(value.mul(shown).sum(states)).sub(value.mul(coinEntropy(shown)).sum(states));
    // Rounding must not make an arm that tells nothing look as if it told a little.
    return gain.maximum(0).mul(
      table(
        own,
        chains.map((chain) => Number(!isMemoryless(chain))),
      ),
    );
  }

  const filter: Filter<RunningSum> = {
    notices: [],
    init,
    observe(belief, arm, reward) {
      const weights = likelihood(reward, (all) => atArm(all, arm));
      if (!perArm) return posterior(belief, weights);
      const updated = posterior(
        mapState(belief, (part) => part.at({ arms: arm })),
        weights,
        atArm(initial, arm),
      );
      return {
        value: belief.value.setAt({ arms: arm }, updated.value),
        lost: belief.lost?.setAt({ arms: arm }, updated.lost ?? 0),
      };
    },
    observeAll: (belief, rewards) => posterior(belief, likelihoodOfAll(rewards)),
    advance: (belief) => accumulate(belief, motion.change(belief.value)),
    projection(most) {
      const power = motion.power(most);
      return ({ value, lost }, rounds) => ({ value: power(value, rounds), lost: lost?.mul(0) });
    },
    mean,
    sample: (belief, random) => meansIn(drawState(belief, random)),
    predictor,
    information: predictsExactly ? information : undefined,
  };

  /**
   * The belief after watching every arm for `rounds` rounds that led to `last`. The path is drawn forwards, as a bridge
   * to that state, so no reward is stored. The chains must be reversible: P^k(y, last) is then P^k(last, y) / initial(y),
   * up to a factor.
   */
  function givenPast(last: Tensor, random: Random, rounds: number): RunningSum {
    const certainOf = (state: Tensor): Tensor => iota(states).equal(state).toFloat();
    const [power, length] = [motion.power(rounds), param(rounds, 'int32')];
    const before = (steps: Tensor): Tensor => power(certainOf(last), steps);
    return loop({
      times: rounds,
      init: { state: random.categorical('first', before(length), states), belief: init() },
      step({ state, belief }, pass) {
        const rewards = random.chance('earlier', meansIn(state)).toFloat();
        const moves = certainOf(state).add(motion.change(certainOf(state)));
        const weights = where(initial.greater(0), moves.mul(before(length.sub(pass).sub(1))).div(initial), 0);
        return {
          state: drawMove(random, weights.div(weights.sum(states)), state, states, own),
          belief: filter.advance(filter.observeAll(belief, rewards)),
        };
      },
    }).belief;
  }
  return { ...filter, states, frozen, means, posterior, givenFuture, givenPast, likelihoodOfLater };
}
