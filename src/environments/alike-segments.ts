// Segments whose environments differ only in their numbers. Their code is written once and runs in a loop, so the kernel
// does not grow with them.
import type { Environment, Outcome, Pull } from '../bandit/environment.ts';
import { changesIn, meansOf } from '../bandit/rewards.ts';
import { NotAlike, oneOfAlike } from '../tensor/alike.ts';
import {
  type Axis,
  axis,
  constant,
  intZeros,
  iota,
  loop,
  mapState,
  type Random,
  type State,
  stateAt,
  Tensor,
  zeros,
} from '../tensor/index.ts';
import { variableNode } from '../tensor/node.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import { zipStates } from '../tensor/state.ts';

/** The states of all the segments' environments, and the functions of them. */
export interface SegmentStates<S extends State = State> {
  init(random: Random): S;
  means(states: S, segment: Tensor, round: Tensor): Tensor;
  reward(segment: Tensor, pull: Pull<S>): Tensor;
  advance(states: S, segment: Tensor, outcome: Outcome): S;
  /** For each segment and arm. */
  changed(now: S, next: S, round: Tensor): Tensor;
}

/** Fewer members than this are written out one by one, which is quick enough to compile. */
const FEWEST_TO_LOOP_OVER = 9;

function stackedStates(members: readonly Environment[], segments: Axis): SegmentStates {
  const rows = axis('members', members.length, { resizable: true });
  const { arms } = members[0];
  const ofMember = <S extends State>(which: Tensor, compute: (member: Environment) => S): S =>
    oneOfAlike(members.map(compute), rows, which);
  const eachRow = <S extends State>(init: S, step: (all: S, row: Tensor) => S): S =>
    loop({ times: rows.size, init, step });
  const blankRows = <S extends State>(like: S): S =>
    mapState(like, (leaf) => constant(0, leaf.dtype).broadcast(rows, ...leaf.axes));
  /** A part of the state that is as it was in `old` is not written. */
  const withRow = <S extends State>(all: S, row: Tensor, own: S, old?: S): S => {
    const isKept = new Set<string>();
    if (old) zipStates(old, own, (before, path, now) => (before.node === now.node && isKept.add(path), before));
    return zipStates(all, own, (whole, path, part) => (isKept.has(path) ? whole : whole.setAt({ members: row }, part)));
  };

  return {
    init: (random) =>
      eachRow(blankRows(members[0].init(random)), (all, row) =>
        withRow(
          all,
          row,
          ofMember(row, (member) => member.init(random.child('members'))),
        ),
      ),
    means(states, segment, round) {
      const own = stateAt(states, rows, segment);
      return ofMember(segment, (member) => meansOf(member, own, round));
    },
    reward(segment, { state: states, ...pull }) {
      const state = stateAt(states, rows, segment);
      return ofMember(segment, (member) => member.reward({ ...pull, state }));
    },
    advance(states, segment, outcome) {
      if (!members.some(({ advance }) => advance)) return states;
      return eachRow(states, (all, row) => {
        const own = stateAt(all, rows, row);
        const seen = { ...outcome, isPulled: segment.equal(row), random: outcome.random.child('members') };
        return withRow(
          all,
          row,
          ofMember(row, (member) => member.advance?.(own, seen) ?? own),
          own,
        );
      });
    },
    changed: (now, next, round) =>
      eachRow(constant(false).broadcast(rows, arms), (all, row) => {
        const [before, after] = [now, next].map((states) => stateAt(states, rows, row));
        return withRow(
          all,
          row,
          ofMember(row, (member) => changesIn(member, before, after, round)),
        );
      }).at({ members: iota(segments) }),
  };
}

/** Undefined if the members are few, or differ in more than their numbers. Tracing each of their functions tells. */
export function alikeSegments(members: readonly Environment[], segments: Axis): SegmentStates | undefined {
  if (members.length < FEWEST_TO_LOOP_OVER) return undefined;
  const stacked = stackedStates(members, segments);
  const random = new ProgramBuilder().random('environment');
  const [round, arm, segment] = [intZeros(), intZeros(), intZeros()];
  try {
    const state = mapState(stacked.init(random), ({ dtype, axes }) => new Tensor(variableNode(dtype, axes)));
    stacked.reward(segment, { state, round, arm, mean: stacked.means(state, segment, round).at(arm), random });
    stacked.changed(state, stacked.advance(state, segment, { round, arm, reward: zeros(), random }), round);
    return stacked;
  } catch (error) {
    if (error instanceof NotAlike) return undefined;
    throw error;
  }
}
