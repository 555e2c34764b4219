// An index that is a line in a clock which all arms share. Among many arms, a round then need not look at them all.
import { highest } from '../../bandit/arm-choice.ts';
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
const FEWEST_ARMS = { flat: 96, oftenTied: 200, seldomTied: 320 };

/** Whether flat lines play a tournament in this setting. */
export const playsTournament = (setting: PolicySetting): boolean =>
  setting.arms.size >= FEWEST_ARMS.flat && suitsTiers(setting);

/**
 * Pulls the arms that `indexPolicy` does, for a memory in which a round changes few arms. Among many arms it keeps their
 * lines in a tournament, so that a round takes time in proportion to the logarithm of their number.
 */
export function lineIndexPolicy<S extends Sums>(
  setting: PolicySetting,
  memory: Memory<S>,
  index: LineIndex,
): CompletePolicy {
  const { size } = setting.arms;
  const plain = indexPolicy(memory, index);
  const first = seenBy(index, memory.recall(memory.init(), intZeros()));
  const isSloped = index.lines(first).rate !== undefined;
  // Counts of 0s and 1s often tie. Discounted ones, and real rewards, do not.
  const isSeldomTied = !hasBinaryRewards(setting) || first.logTime !== undefined;
  const scoreOf = (sums: S, decision: Decision): Tensor => plain.score?.(sums, decision) as Tensor;
  const scan = (sums: S, decision: Decision): Action => highest(scoreOf(sums, decision), decision, { isSeldomTied });
  const fewestFor = (breaksTies: boolean): number =>
    !isSloped ? FEWEST_ARMS.flat : breaksTies && !isSeldomTied ? FEWEST_ARMS.oftenTied : FEWEST_ARMS.seldomTied;
  // Lines say nothing of arms whose weights have underflowed.
  if (size < fewestFor(true) || !suitsTiers(setting) || first.idle)
    return complete({ ...plain, score: scoreOf, shortcut: scan });

  type Own = S & { standings: Standings };
  const tournament = kineticTournament(setting.arms, isSloped);
  const sumsIn = ({ standings: _, ...sums }: Own): S => sums as Sums as S;
  const isShared = ({ clock }: Lines): boolean => !clock || clock.axes.length === 0;

  /** A wrapper may give the decision other clocks than were foreseen. All the arms are then scored. */
  function best(state: Own, decision: Decision): Action {
    const lines = index.lines(seenBy(index, evidenceFor(memory, sumsIn(state), decision)));
    // Standings that no decision reads are not compiled in.
    if (!isShared(lines) || size < fewestFor(decision.ties !== 'first')) return scan(sumsIn(state), decision);
    const scanned = () => {
      const { arm, fromNaN = constant(false) } = scan(sumsIn(state), decision);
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

  const { knows, annotations } = plain;
  const { skip } = memory;
  return complete<Own>({
    knows,
    annotations,
    init: () => ({ ...memory.init(), standings: tournament.init() }),
    score: (state, decision) => scoreOf(sumsIn(state), decision),
    shortcut: best,
    learn: (state, feedback) => after(state, memory.learn(sumsIn(state), feedback), feedback),
    skip: skip && ((state, feedback) => after(state, skip(sumsIn(state), feedback), feedback)),
  });
}
