// An index that is a line in a clock which all arms share. Among many arms, a round then need not look at them all.
import { complete } from '../../bandit/complete.ts';
import type { Memory } from '../../bandit/memory.ts';
import type { CompletePolicy, PolicySetting } from '../../bandit/policy.ts';
import type { Action, Decision, Feedback } from '../../bandit/round.ts';
import { constant, intZeros, type Tensor, when } from '../../tensor/index.ts';
import { changedBetween } from '../../tensor/state.ts';
import { evidenceAfter, evidenceFor, indexPolicy, type LineIndex, type Lines, seenBy } from './index-policy.ts';
import { hasBinaryRewards, type Sums } from './memory.ts';
import { suitsTiers } from './tiers.ts';
import { kineticTournament, type Standings, tieRule } from './tournament.ts';

/** Measured on a CPU: with fewer arms, scoring them all is quicker. A scan that must often break a tie is slower. */
const FEWEST_ARMS = { withTies: 112, withoutTies: 320 };

export const playsTournament = (setting: PolicySetting): boolean =>
  setting.arms.size >= FEWEST_ARMS.withTies && suitsTiers(setting);

/**
 * Pulls the arms that `indexPolicy` does, for a memory in which a round changes few arms. Among many arms it keeps their
 * lines in a tournament, so that a round takes time in proportion to the logarithm of their number.
 */
export function lineIndexPolicy<S extends Sums>(
  setting: PolicySetting,
  memory: Memory<S>,
  index: LineIndex,
): CompletePolicy {
  const scanning = indexPolicy(memory, index);
  const first = seenBy(index, memory.recall(memory.init(), intZeros()));
  // Lines say nothing of arms whose weights have underflowed.
  if (!playsTournament(setting) || first.idle) return scanning;

  type Own = S & { standings: Standings };
  const tournament = kineticTournament(setting.arms, index.lines(first).rate !== undefined);
  const sumsIn = ({ standings: _, ...sums }: Own): S => sums as Sums as S;
  const isShared = ({ clock }: Lines): boolean => !clock || clock.axes.length === 0;

  /** A wrapper may give the decision other clocks than were foreseen. All the arms are then scored. */
  function best(state: Own, decision: Decision): Action {
    const lines = index.lines(seenBy(index, evidenceFor(memory, sumsIn(state), decision)));
    // Counts of 0s and 1s often tie, and discounted ones do not. Standings that no decision reads are not compiled in.
    const breaksTies = decision.ties !== 'first' && hasBinaryRewards(setting) && !first.logTime;
    if (!isShared(lines) || !(breaksTies || setting.arms.size >= FEWEST_ARMS.withoutTies))
      return scanning.act(sumsIn(state), decision);
    const scanned = () => {
      const { arm, fromNaN = constant(false) } = scanning.act(sumsIn(state), decision);
      return { arm, fromNaN };
    };
    const { standings } = state;
    return when(
      tournament.holdFor(standings, lines).not(),
      scanned,
      tournament.winner(standings, lines, tieRule(decision)),
    );
  }

  /** Brings the standings up to the next decision. */
  function after(state: Own, sums: S, feedback: Feedback): Own {
    const [then, now] = [sumsIn(state), sums].map((own) => seenBy(index, evidenceAfter(memory, own, feedback)));
    const lines = index.lines(now);
    if (!isShared(lines)) return { ...sums, standings: { ...state.standings, from: constant(Infinity) } };
    const changed = changedBetween([then.count, then.total], [now.count, now.total]);
    return { ...sums, standings: tournament.updated(state.standings, lines, changed) };
  }

  const { knows, annotations } = scanning;
  const { skip } = memory;
  return complete<Own>({
    knows,
    annotations,
    init: () => ({ ...memory.init(), standings: tournament.init() }),
    score: (state, decision) => scanning.score?.(sumsIn(state), decision) as Tensor,
    shortcut: best,
    learn: (state, feedback) => after(state, memory.learn(sumsIn(state), feedback), feedback),
    skip: skip && ((state, feedback) => after(state, skip(sumsIn(state), feedback), feedback)),
  });
}
