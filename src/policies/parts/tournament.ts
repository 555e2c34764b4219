// A kinetic tournament (Basch, Guibas and Hershberger, 1999): the highest of many lines, level + rate × clock, as the
// clock rises and the lines change one at a time. Each match notes the clock at which its loser will overtake its winner.
import {
  type Axis,
  constant,
  intZeros,
  loop,
  sizeOf,
  stack,
  type State,
  type Tensor,
  when,
  where,
  zeros,
} from '../../tensor/index.ts';
import type { Decision } from '../../bandit/round.ts';
import { fieldsAxis } from '../../tensor/axis.ts';
import type { Changed } from '../../tensor/state.ts';
import type { Lines } from './index-policy.ts';
import { type Join, type Packing, tiersOver, type Tree } from './tiers.ts';

/** The winning line of all the matches below a node. */
type Winner = {
  level: Tensor;
  rate?: Tensor;
  /** The least clock past which one of those matches has another winner. */
  until?: Tensor;
  /** TIE_BASE × the arms that have this very line, + those of them in the left half. One word saves a gather. */
  ties: Tensor;
};

/** More than the arms of any block. */
const TIE_BASE = 2 ** 12;

/** Measured on a CPU: a wider top row takes longer to scan than one more tier takes to replay. */
const WIDEST_ROW = 40;

/** Rounding can make a clock that rises slowly fall by this share. */
const CLOCK_ROUNDING = 2 ** -20;

/** Playing every match afresh costs about as much as replaying one path for each this many arms. */
const ARMS_A_REPLAY = 64;

export type Standings = {
  tree: Tree<Winner, State>;
  /** The clock of the latest match; Infinity until the first. */
  from: Tensor;
  /** At most the least `until` of the top row. */
  until?: Tensor;
};

const tiesOf = ({ ties }: Winner): Tensor => ties.floorDiv(TIE_BASE);
const earlier = (a?: Tensor, b?: Tensor): Tensor | undefined => (a && b ? a.minimum(b) : (a ?? b));

/** Where lines meet, the steeper one wins. A NaN wins too, so that it reaches the top row and is reported. */
function match(own: Winner, other: Winner, isOwnLeft: Tensor, clock: Tensor): Winner {
  const above = own.level.sub(other.level);
  const steeper = own.rate?.sub(other.rate ?? 0);
  const lead = steeper ? above.add(steeper.mul(clock)) : above;
  const isAhead = steeper ? lead.greater(0).or(lead.equal(0).and(steeper.greater(0))) : lead.greater(0);
  const wins = isAhead.or(own.level.notEqual(own.level));
  const isSame = own.level.equal(other.level).and(steeper?.equal(0) ?? true);
  const [ours, theirs] = [where(wins.or(isSame), tiesOf(own), 0), where(wins, 0, tiesOf(other))];
  const ties = ours
    .add(theirs)
    .mul(TIE_BASE)
    .add(where(isOwnLeft, ours, theirs));
  const level = where(wins, own.level, other.level);
  if (!steeper) return { level, ties };
  const isChased = where(wins, steeper.less(0), steeper.greater(0));
  const overtaken = where(isChased, above.div(steeper).neg().maximum(clock), Infinity);
  const rate = where(wins, own.rate ?? 0, other.rate ?? 0);
  return { level, rate, until: earlier(overtaken, earlier(own.until, other.until)), ties };
}

/** Of n arms that tie, the number of the one to pull. It is the draw that a scan of the arms would make. */
export const tieRule =
  ({ ties, random }: Decision) =>
  (tied: Tensor): Tensor =>
    ties === 'first' ? firstTied() : random.forRole('ties').integer('arm', tied);

export const firstTied = (): Tensor => intZeros();

const FIELDS = fieldsAxis('fields');

/** The four numbers of a sloped line's node are one record, which is far quicker to gather than four tensors. */
const AS_RECORDS: Packing<Winner, State> = {
  pack: ({ level, rate = zeros(), until = zeros(), ties }) => stack(FIELDS, [level, rate, until, ties.toFloat()]),
  unpack(record) {
    const [level, rate, until, ties] = [0, 1, 2, 3].map((fields) => (record as Tensor).at({ fields }));
    return { level, rate, until, ties: ties.toInt() };
  },
};
const AS_THEY_ARE: Packing<Winner, State> = { pack: (winner) => winner, unpack: (stored) => stored as Winner };

export function kineticTournament(arms: Axis, isSloped: boolean) {
  // The trees' leaves are the matches of pairs of arms. An arm's own line is worked out when it is needed.
  const tiers = tiersOver(Math.ceil(arms.size / 2), WIDEST_ROW, isSloped ? AS_RECORDS : AS_THEY_ARE);
  const matchAt =
    (clock: Tensor): Join<Winner> =>
    (own, other, isOwnLeft) =>
      match(own, other, isOwnLeft, clock);

  /** A place beyond the last arm has a line that beats none, and counts for no arm. */
  function entrant({ level, rate }: Lines, arm: Tensor): Winner {
    const exists = arm.less(sizeOf(arms));
    const own = rate && where(exists, rate.broadcast(arms).at(arm), 0);
    // Adding 0 × the rate makes the level NaN if the rate is.
    const height = own ? level.at(arm).add(own.mul(0)) : level.at(arm);
    return { level: where(exists, height, -Infinity), rate: own, ties: exists.toInt().mul(TIE_BASE) };
  }

  const pairAt = (lines: Lines, pair: Tensor, clock: Tensor): Winner =>
    match(entrant(lines, pair.mul(2)), entrant(lines, pair.mul(2).add(1)), constant(true), clock);

  /** Plays again the match of one pair, and those above it. */
  function replayed({ tree, from, until }: Standings, lines: Lines, pair: Tensor): Standings {
    const next = tiers.withLeaf(tree, pair, pairAt(lines, pair, from), matchAt(from));
    return { tree: next.tree, from, until: earlier(until, next.root.until) };
  }

  /** Replays, one by one, the paths through the lowest matches that the clock has overtaken. */
  function mended(standings: Standings, lines: Lines, isWorthwhile: Tensor): Standings {
    const { from, until } = standings;
    if (!until) return standings;
    const untilOf = (winners: Winner): Tensor => winners.until as Tensor;
    const last = loop({
      times: Math.ceil(arms.size / ARMS_A_REPLAY),
      init: { tree: standings.tree, until },
      while: (now) => now.until.less(from).and(isWorthwhile),
      step(now) {
        const { leaf } = tiers.descend(untilOf(now.tree.top).neg().argMax(), undefined, (_, left) => ({
          goesRight: untilOf(tiers.valueAt(now.tree.below, left)).greaterEqual(from),
          carry: () => undefined,
        }));
        const { tree } = replayed({ ...now, from }, lines, leaf);
        return { tree, until: untilOf(tree.top).min() };
      },
    });
    return { ...last, from };
  }

  const hasFallen = ({ from }: Standings, { clock = zeros() }: Lines): Tensor =>
    clock.less(from.mul(1 - CLOCK_ROUNDING));

  return {
    /** Standings that hold for no lines, so that the first update plays every match. */
    init(): Standings {
      const sloped = isSloped ? zeros() : undefined;
      const tree = tiers.filledWith({ level: zeros(), rate: sloped, until: sloped, ties: intZeros() });
      return { tree, from: constant(Infinity), until: sloped };
    },

    /** The standings for new lines, which differ from the last ones only where `changed` says. */
    updated(standings: Standings, lines: Lines, changed: Changed): Standings {
      const { clock = zeros() } = lines;
      const isVoid = changed.isEverywhere.or(hasFallen(standings, lines));
      const from = where(isVoid, clock, clock.maximum(standings.from));
      const current = mended({ ...standings, from }, lines, isVoid.not());
      const latest = changed.indices.reduce((now, arm) => replayed(now, lines, arm.floorDiv(2)), current);
      const isRebuilt = isVoid.or(current.until?.less(from) ?? false);
      const tree = tiers.rebuiltIf(isRebuilt, latest.tree, (pair) => pairAt(lines, pair, from), matchAt(from));
      return { tree, from, until: latest.until && when(isRebuilt, () => tree.top.until?.min(), latest.until) };
    },

    /** Whether the standings hold at the lines' clock. At a clock of 0, lines with different rates can tie. */
    holdFor(standings: Standings, lines: Lines): Tensor {
      const { clock } = lines;
      const isCurrent = hasFallen(standings, lines).not();
      return clock ? isCurrent.and(clock.greater(0)).and(clock.lessEqual(standings.until ?? Infinity)) : isCurrent;
    },

    /** An arm with the highest line. Of the n that tie, it is the one that `which` numbers from 0, in the arms' order. */
    winner({ tree: { top, below } }: Standings, { clock }: Lines, which: (tied: Tensor) => Tensor) {
      const heights = top.rate ? top.level.add(top.rate.mul(clock ?? 0)) : top.level;
      const rank = where(heights.equal(heights.max()), tiesOf(top), 0).cumSum();
      const wanted = which(rank.at(sizeOf(tiers.top).sub(1)));
      const isBefore = rank.lessEqual(wanted);
      const block = isBefore.sum();
      /** `skip` tied arms come before the wanted one, in the node that has these `ties`. */
      type Place = { skip: Tensor; ties: Tensor };
      const isInRight = ({ skip, ties }: Place): Tensor => skip.greaterEqual(ties.mod(TIE_BASE));
      const first = { skip: wanted.sub(where(isBefore, rank, 0).max()), ties: top.ties.at(block) };
      const { leaf, carried } = tiers.descend(block, first, (place) => ({
        goesRight: isInRight(place),
        carry: (taken) => ({
          skip: place.skip.sub(where(isInRight(place), place.ties.mod(TIE_BASE), 0)),
          ties: tiers.valueAt(below, taken).ties,
        }),
      }));
      return { arm: leaf.mul(2).add(isInRight(carried).toInt()), fromNaN: heights.anyNaN() };
    },
  };
}
