// A costly index under a discount. In the growing unit, an idle arm's index is a fixed concave function of one clock,
// the evidence's `logTime`. So a tangent bounds it until the arm is pulled, and most arms need no score.
import { complete } from '../../bandit/complete.ts';
import type { Evidence } from '../../bandit/memory.ts';
import type { CompletePolicy, PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback } from '../../bandit/round.ts';
import { ln } from '../../common/portable-log.ts';
import { type Axis, constant, loop, param, type State, stateAt, type Tensor, when, zeros } from '../../tensor/index.ts';
import { type Changed, changedBetween, zipStates } from '../../tensor/state.ts';
import { bestByTangents, evidenceOfArm, LEAST_ANCHOR, type Tangents } from './best-by-tangents.ts';
import { growingWeights, weightsCanGrow } from './growing-weights.ts';
import { evidenceAfter, evidenceFor, indexPolicy, type Lines, logTime, seenBy } from './index-policy.ts';
import type { ConcaveIndex } from './lazy-index.ts';
import type { Sums } from './memory.ts';
import { suitsTiers } from './tiers.ts';
import { firstTied, kineticTournament, type Standings, tieRule } from './tournament.ts';

/** Measured on a CPU: with fewer arms, reading all the tangents is quicker. */
const FEWEST_FOR_TOURNAMENT = 400;

/** How the arms' tangents are kept. */
interface Bounding<S extends State> {
  readonly first: S;
  best(own: S, evidence: Evidence, decision: Decision): Tensor;
  /** Gets ready for the next decision, which has this evidence. */
  after(own: S, evidence: Evidence, changed: Changed): S;
}

/**
 * All tangents have one anchor, and are drawn again when the clock has moved from it by some share. That share balances
 * the cost of drawing them against that of the scores which loose bounds call for, as measured on a CPU.
 */
function sharedAnchor(index: ConcaveIndex, arms: Axis, discount: number): Bounding<Tensor> {
  const drift = param(Math.min(0.6, 0.02 + 0.6 * Math.sqrt(-ln(discount) * arms.size)));
  return {
    first: constant(LEAST_ANCHOR),
    best: (anchor, evidence, decision) =>
      bestByTangents(index, { ...index.tangent({ ...evidence, logTime: anchor }), anchor }, evidence, decision),
    after(anchor, evidence) {
      const clocks = logTime(evidence);
      const now = (clocks.axes.length > 0 ? clocks.max() : clocks).maximum(LEAST_ANCHOR);
      // The anchor is set ahead, so that the clock first nears it and then leaves it.
      return when(now.sub(anchor).abs().greater(anchor.mul(drift)), () => now.mul(drift.add(1)), anchor);
    },
  };
}

/** Within this share of its anchor, a tangent is its index to about six digits. */
const TIGHT = 0.001;

/**
 * The tangents play a tournament. One that wins while it is loose is drawn again at the present clock, until the winner's
 * is tight: it is then above the other arms' bounds, and so above their indexes.
 */
function tangentTournament(index: ConcaveIndex, arms: Axis): Bounding<{ tangents: Tangents; standings: Standings }> {
  const tournament = kineticTournament(arms, true);
  const linesOf = ({ intercept, slope }: Tangents, clock: Tensor): Lines => ({ level: intercept, rate: slope, clock });
  function isTight(tangents: Tangents, arm: Tensor, clock: Tensor): Tensor {
    const { slope, anchor } = stateAt(tangents, arms, arm);
    return slope.equal(0).or(clock.sub(anchor).abs().lessEqual(anchor.mul(TIGHT)));
  }

  return {
    // Until the first update, all arms tie.
    first: {
      tangents: { intercept: zeros(arms), slope: zeros(arms), anchor: zeros(arms) },
      standings: tournament.init(),
    },

    /** A wrapper may give the decision other clocks than were foreseen. All the tangents are then read. */
    best({ tangents, standings }, evidence, decision) {
      const clock = logTime(evidence);
      if (clock.axes.length > 0) return bestByTangents(index, tangents, evidence, decision);
      const lines = linesOf(tangents, clock);
      const { arm } = tournament.winner(standings, lines, tieRule(decision));
      const isSure = tournament.holdFor(standings, lines).and(isTight(tangents, arm, clock));
      return when(isSure.not(), () => bestByTangents(index, tangents, evidence, decision), arm);
    },

    after({ tangents, standings }, evidence, { indices: [pulled], isEverywhere }) {
      const clocks = logTime(evidence);
      const clock = clocks.axes.length > 0 ? clocks.max() : clocks;
      const near = clock.maximum(LEAST_ANCHOR);
      const anchor = near.mul(1 + 0.9 * TIGHT);
      const redrawn = (all: Tangents, arm: Tensor): Tangents => {
        const own = { ...index.tangent({ ...evidenceOfArm(evidence, arm), logTime: anchor }), anchor };
        return zipStates(all, own, (part, _, value) => part.setAt(arm, value));
      };
      const isVoid = isEverywhere.or(standings.from.equal(Infinity));
      const valid = loop({ times: arms.size, init: tangents, while: () => isVoid, step: redrawn });
      const {
        arm: _arm,
        isLoose: _isLoose,
        ...settled
      } = loop({
        times: arms.size,
        init: {
          tangents: valid,
          standings,
          arm: (pulled as Tensor | undefined) ?? constant(0, 'int32'),
          isLoose: constant(true),
        },
        while: ({ isLoose }) => isLoose,
        step(now, pass) {
          const own = redrawn(now.tangents, now.arm);
          const changed = { indices: [now.arm], isEverywhere: isVoid.and(pass.equal(0)) };
          const next = tournament.updated(now.standings, linesOf(own, clock), changed);
          const { arm } = tournament.winner(next, linesOf(own, clock), firstTied);
          return { tangents: own, standings: next, arm, isLoose: isTight(own, arm, near).not() };
        },
      });
      return settled;
    },
  };
}

/**
 * Pulls the arms that `indexPolicy` does with `discounted`, up to rounding. Where the index `isScaleFree` and the weights
 * can grow, it scores few arms.
 */
export function growingIndexPolicy(setting: PolicySetting, discount: number, index: ConcaveIndex): CompletePolicy {
  const memory = growingWeights(setting, discount);
  const scanning = indexPolicy(memory, index);
  if (!index.isScaleFree || !weightsCanGrow(setting, discount)) return scanning;

  type Own = Sums & { bounds: State };
  const isLarge = setting.arms.size >= FEWEST_FOR_TOURNAMENT && suitsTiers(setting);
  const bounding: Bounding<State> = isLarge
    ? tangentTournament(index, setting.arms)
    : sharedAnchor(index, setting.arms, discount);
  const sumsIn = ({ bounds: _, ...sums }: Own): Sums => sums;
  const evidenceIn = (state: Own, decision: Decision): Evidence =>
    seenBy(index, evidenceFor(memory, sumsIn(state), decision));

  function after(state: Own, sums: Sums, feedback: Feedback): Own {
    const [then, now] = [sumsIn(state), sums].map((own) => seenBy(index, evidenceAfter(memory, own, feedback)));
    return { ...sums, bounds: bounding.after(state.bounds, now, changedBetween(then.count, now.count)) };
  }

  const { knows, annotations } = scanning;
  return complete<Own>({
    knows,
    annotations,
    init: () => ({ ...memory.init(), bounds: bounding.first }),
    score: (state, decision) => index(evidenceIn(state, decision), decision),
    shortcut: (state, decision) => ({ arm: bounding.best(state.bounds, evidenceIn(state, decision), decision) }),
    learn: (state, feedback) => after(state, scanning.learn(sumsIn(state), feedback), feedback),
    skip: (state, feedback) => after(state, scanning.skip(sumsIn(state), feedback), feedback),
  });
}
