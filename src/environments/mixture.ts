import { asEnvironment, defineEnvironment, type Environment } from '../bandit/environment.ts';
import { neverChanges } from '../bandit/facts.ts';
import { chainsOf } from '../inference/bandit.ts';
import { normalized, type Vector } from '../inference/matrix.ts';
import { atArm } from '../inference/per-arm.ts';
import { axis, constant, param, type State, table, type Tensor, where } from '../tensor/index.ts';
import { isRandom, ProgramBuilder } from '../tensor/program.ts';
import { hiddenStateOf } from './hidden-markov.ts';
import { chosen, commonFacts, memberFields, membersOf } from './members.ts';

type Drawn = { which: Tensor; states: State[] };

/** Each member's hidden state, numbered as in the one chain that `chainsOf` makes of them all. */
function jointStates(members: readonly Environment[], states: readonly State[]): Tensor[] {
  let before = 0;
  return members.map((member, i) => {
    const chains = (member.model && chainsOf(member.model, member.arms.size)) ?? [];
    const own = hiddenStateOf(member, states[i], chains);
    const joint = chains.reduce(
      (outer, { initial }, chain) => outer.mul(initial.length).add(atArm(own, constant(chain, 'int32'))),
      constant(0, 'int32'),
    );
    const numbered = joint.add(before);
    before += chains.reduce((count, { initial }) => count * initial.length, 1);
    return numbered;
  });
}

const firstMeans = (member: Environment, first: State): Tensor =>
  member.means(first, constant(0, 'int32')).broadcast(member.arms);

const startsAtRandom = (member: Environment): boolean =>
  isRandom(firstMeans(member, member.init(new ProgramBuilder().random('environment'))).node);

/** Members that start from the same means cannot be told apart by them, so their long runs are averaged. */
function weakMeansOf(members: readonly Environment[], weights: Vector): Environment<Drawn>['weakMeans'] {
  const own = members.map(({ weakMeans, longRunMeans }) => weakMeans ?? longRunMeans);
  if (members.every((member) => neverChanges(member) && !member.weakMeans)) return undefined;
  if (!own.every((one) => typeof one === 'function')) return 'unknown';
  if (members.length === 1) return ({ states }) => own[0](states[0]);
  if (members.some(startsAtRandom)) return 'unknown';
  return ({ which, states }) => {
    const starts = members.map((member, i) => firstMeans(member, states[i]));
    const seen = chosen(which, starts);
    const alike = starts.map((start, i) => where(start.equal(seen).all(), param(weights[i]), 0));
    const sum = (parts: Tensor[]): Tensor => parts.reduce((a, b) => a.add(b));
    return sum(alike.map((weight, i) => own[i](states[i]).mul(weight.div(sum(alike)))));
  };
}

function mixtureOf(members: readonly Environment[], weights: Vector): Environment {
  const choices = axis('members', members.length);
  const parts = members.map(({ model }) => model);
  const longRuns = members.map(({ longRunMeans }) => longRunMeans);
  return asEnvironment<Drawn>({
    ...commonFacts(members, weights),
    alwaysPulled: members.every(({ rested, alwaysPulled }) => !rested || alwaysPulled)
      ? () =>
          mixtureOf(
            members.map((member) => member.alwaysPulled?.() ?? member),
            weights,
          )
      : undefined,
    hiddenState: ({ which, states }) => chosen(which, jointStates(members, states)),
    model: parts.every((part) => part !== undefined) ? { kind: 'mixture', parts, weights } : undefined,
    init: (random) => ({
      which: random.categorical('member', table([choices], weights), choices),
      states: members.map((member) => member.init(random.child('member'))),
    }),
    means: ({ which, states }, round) =>
      chosen(
        which,
        members.map((member, i) => member.means(states[i], round)),
      ),
    reward: ({ state, ...pull }) =>
      chosen(
        state.which,
        members.map((member, i) => member.reward({ ...pull, state: state.states[i] })),
      ),
    advance: ({ which, states }, outcome) => ({
      which,
      states: members.map((member, i) => member.advance?.(states[i], outcome) ?? states[i]),
    }),
    weakMeans: weakMeansOf(members, weights),
    longRunMeans: longRuns.every((longRun) => longRun !== undefined)
      ? ({ which, states }) =>
          chosen(
            which,
            longRuns.map((longRun, i) => longRun(states[i])),
          )
      : undefined,
  });
}

export const mixture = defineEnvironment({
  type: 'mixture',
  example: {
    environments: [
      { type: 'bernoulli', means: [0.9, 0.1] },
      { type: 'bernoulli', means: [0.2, 0.7] },
    ],
  },
  summary: 'One of several environments, drawn for each trial: a frequentist bandit with a prior put over it.',
  source: 'Liu, Kuang and Van Roy, Section 5.6',
  params: memberFields,
  create(params, setting) {
    const { members, weights } = membersOf(params, setting);
    return mixtureOf(
      members.filter((_, i) => weights[i] > 0),
      normalized(weights.filter((weight) => weight > 0)),
    );
  },
});
