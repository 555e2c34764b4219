// An environment says what one pull does. This works out from that what several do, or none.
import type { Environment } from '../bandit/environment.ts';
import { atArm } from '../inference/per-arm.ts';
import { ParamError } from '../params/validate.ts';
import { hasAxis } from '../tensor/axis.ts';
import { freeVariableFinder } from '../tensor/graph.ts';
import {
  along,
  constant,
  iota,
  mapState,
  type Random,
  type State,
  stateAt,
  Tensor,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import { variableNode } from '../tensor/node.ts';
import { zipStates } from '../tensor/state.ts';
import { isWrite, updatesBetween } from '../tensor/updates.ts';

const readsAny = (value: Tensor, variables: readonly Tensor[]): boolean => {
  const free = freeVariableFinder()(value.node);
  return variables.some(({ node }) => free.has(node));
};

/**
 * The same bandit, for rounds with any number of pulls. A part of the state that no pull affects moves as usual. In any
 * other, each arm moves as it would if it alone were pulled, or as it would if another were.
 */
export function withAnyPulls(environment: Environment, field: string): Environment {
  const { arms, plays, advance } = environment;
  if (!advance) return environment;
  return {
    ...environment,
    advance(state, { round, random, ...pulls }) {
      const after = (arm: Tensor | number, reward = zeros(), draws = random): State =>
        advance(state, { round, arm: typeof arm === 'number' ? constant(arm, 'int32') : arm, reward, random: draws });
      const unknown = (['int32', 'float32'] as const).map((dtype) => new Tensor(variableNode(dtype, [])));
      const open = after(unknown[0], unknown[1]);
      const isAffected = new Map<string, boolean>();
      mapState(open, (leaf, path) => (isAffected.set(path, readsAny(leaf, unknown)), leaf));
      if (![...isAffected.values()].includes(true)) return open;

      const eitherIdle = zipStates(after(0), after(1), (first, path, second) =>
        isAffected.get(path) ? where(iota(arms).equal(0), second, first) : first,
      );
      const rests = zipStates(state, open, (old, path, fresh) => {
        if (isAffected.get(path) && !hasAxis(old.axes, arms))
          throw new ParamError(
            field,
            `the environment's state "${path}" follows the one arm that is pulled, so a round must have exactly one pull.`,
          );
        return updatesBetween(old.node, fresh.node)?.every(isWrite) ? old : fresh;
      });
      // What is only written at the pulled arm stays as it is for the others.
      const idle = zipStates(rests, eitherIdle, (rest, path, moved) =>
        isAffected.get(path) && !readsAny(rest, unknown) ? rest : moved,
      );

      const afterPull = (next: State, { arm, reward, isPulled }: typeof pulls, draws: Random): State => {
        const moved = after(arm, reward, draws);
        const written = zipStates(next, moved, (old, path, own) =>
          isAffected.get(path) ? old.setAt({ arms: arm }, atArm(own, arm)) : old,
        );
        return isPulled ? whereState(isPulled, written, next) : written;
      };
      if (!plays) return afterPull(idle, pulls, random);
      return along(plays, idle, (next, play) =>
        afterPull(
          next,
          stateAt(pulls, plays, play),
          random.child(`play ${play.node.op === 'constant' ? play.node.value : 'in turn'}`),
        ),
      );
    },
  };
}
