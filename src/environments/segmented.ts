import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { changesIn, meansOf } from '../bandit/rewards.ts';
import { normalized } from '../inference/matrix.ts';
import { axis, iota, type Random, table } from '../tensor/index.ts';
import { chosen, commonFacts, memberFields, membersOf } from './members.ts';
import { withAnyPulls } from './pulls.ts';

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
    const own = (random: Random, i: number): Random => random.child(`segment ${i + 1}`);
    const facts = commonFacts(members, weights);
    return asEnvironment({
      ...facts,
      // The markov family is dropped. It takes an arm's last reward for its state, and that reward may be another
      // segment's.
      family: facts.family?.name === 'markov' ? undefined : facts.family,
      segments,
      init: (random) => ({
        segment: random.categorical('segment', shares, segments),
        states: members.map((member, i) => member.init(own(random, i))),
      }),
      observe: ({ segment }) => ({ segment }),
      means: ({ segment, states }, round) =>
        chosen(
          segment,
          members.map((member, i) => meansOf(member, states[i], round)),
        ),
      reward: ({ state: { segment, states }, ...pull }) =>
        chosen(
          segment,
          members.map((member, i) => member.reward({ ...pull, state: states[i] })),
        ),
      advance: ({ segment, states }, outcome) => ({
        segment: outcome.random.categorical('segment', shares, segments),
        states: members.map((member, i) => {
          const { advance } = member.rested ? withAnyPulls(member, `environments.${i + 1}`) : member;
          return (
            advance?.(states[i], { ...outcome, isPulled: segment.equal(i), random: own(outcome.random, i) }) ??
            states[i]
          );
        }),
      }),
      changed: (now, next, round) =>
        members
          .map((member, i) => changesIn(member, now.states[i], next.states[i], round).and(iota(segments).equal(i)))
          .reduce((any, one) => any.or(one)),
    });
  },
});
