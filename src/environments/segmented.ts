import { asEnvironment, defineEnvironment, type Environment } from '../bandit/environment.ts';
import { changesIn, meansOf } from '../bandit/rewards.ts';
import { normalized } from '../inference/matrix.ts';
import { type Axis, axis, iota, type Random, type State, table } from '../tensor/index.ts';
import { alikeSegments, type SegmentStates } from './alike-segments.ts';
import { chosen, commonFacts, memberFields, membersOf } from './members.ts';
import { withAnyPulls } from './pulls.ts';

function eachWrittenOut(members: readonly Environment[], segments: Axis): SegmentStates<State[]> {
  const own = (random: Random, i: number): Random => random.child(`segment ${i + 1}`);
  return {
    init: (random) => members.map((member, i) => member.init(own(random, i))),
    means: (states, segment, round) =>
      chosen(
        segment,
        members.map((member, i) => meansOf(member, states[i], round)),
      ),
    reward: (segment, { state: states, ...pull }) =>
      chosen(
        segment,
        members.map((member, i) => member.reward({ ...pull, state: states[i] })),
      ),
    advance: (states, segment, outcome) =>
      members.map(
        (member, i) =>
          member.advance?.(states[i], { ...outcome, isPulled: segment.equal(i), random: own(outcome.random, i) }) ??
          states[i],
      ),
    changed: (now, next, round) =>
      members
        .map((member, i) => changesIn(member, now[i], next[i], round).and(iota(segments).equal(i)))
        .reduce((any, one) => any.or(one)),
  };
}

export const segmented = defineEnvironment({
  type: 'segmented',
  example: {
    environments: [
      { type: 'bernoulli', means: [0.7, 0.3] },
      { type: 'bernoulli', means: [0.2, 0.6] },
    ],
  },
  summary: "Visitors of several kinds. Each round shows a segment, and pays as that segment's environment does.",
  formula: 'all the environments advance in every round; rested arms age only in the segment that pulled them',
  params: memberFields,
  create(params, setting) {
    const { members, weights } = membersOf(params, setting);
    const segments = axis('shown segments', members.length);
    const shares = table([segments], normalized(weights));
    const ageing = members.map((member, i) => (member.rested ? withAnyPulls(member, `environments.${i + 1}`) : member));
    const all: SegmentStates = alikeSegments(ageing, segments) ?? eachWrittenOut(ageing, segments);
    const facts = commonFacts(members, weights);
    return asEnvironment({
      ...facts,
      // The markov family is dropped. It takes an arm's last reward for its state, and that reward may be another
      // segment's.
      family: facts.family?.name === 'markov' ? undefined : facts.family,
      segments,
      init: (random) => ({ segment: random.categorical('segment', shares, segments), states: all.init(random) }),
      observe: ({ segment }) => ({ segment }),
      means: ({ segment, states }, round) => all.means(states, segment, round),
      reward: ({ state: { segment, states }, ...pull }) => all.reward(segment, { ...pull, state: states }),
      advance: ({ segment, states }, outcome) => ({
        segment: outcome.random.categorical('segment', shares, segments),
        states: all.advance(states, segment, outcome),
      }),
      changed: (now, next, round) => all.changed(now.states, next.states, round),
    });
  },
});
