import { z } from 'zod';
import { asEnvironment, type Environment, type Pull } from '../bandit/environment.ts';
import type { BanditFacts } from '../bandit/facts.ts';
import { atArm } from '../inference/per-arm.ts';
import { intZeros, iota, mapState, type Random, type State, type Tensor } from '../tensor/index.ts';
import { zipStates } from '../tensor/state.ts';

export const clockField = z
  .enum(['pulls', 'rounds'])
  .describe('`pulls`: an arm moves only when it is pulled (rested). `rounds`: all move in every round (restless)');

/** One tick of the clock: of the pulled arm alone, or of all arms along their axis. */
export interface Tick<Fixed> {
  readonly fixed: Fixed;
  readonly arm: Tensor;
  /** The ticks so far, this one included. */
  readonly age: Tensor;
  /** The ticking arms' part of a tensor that may have the arms' axis. */
  readonly own: (tensor: Tensor) => Tensor;
  /** Draws for each ticking arm. */
  readonly random: Random;
}

type ArmState = { readonly mean: Tensor; readonly [part: string]: Tensor };

/** How an arm ages, whichever clock it follows. */
export interface Ageing<Fixed extends State, Arm extends ArmState> {
  /** What holds for the whole trial, and each arm's first state. */
  start(random: Random): { fixed: Fixed; arms: Arm };
  tick(arm: Arm, tick: Tick<Fixed>): Arm;
  reward(pull: Pull<Arm>): Tensor;
  /** Further members of the environment, which hold only when its arms are restless. */
  restless?: Pick<BanditFacts, 'model'> & {
    longRunMeans?(arms: Arm): Tensor;
    weakMeans?(): Tensor;
    hiddenState?(arms: Arm): Tensor;
  };
}

export function clocked<Fixed extends State, Arm extends ArmState>(
  clock: z.output<typeof clockField>,
  facts: BanditFacts,
  { start, tick, reward, restless: { longRunMeans, hiddenState, ...more } = {} }: Ageing<Fixed, Arm>,
): Environment {
  const { arms } = facts;
  const init = (random: Random) => {
    const first = start(random);
    return { fixed: first.fixed, arms: mapState(first.arms, (leaf) => leaf.broadcast(arms)) };
  };
  type Aged = ReturnType<typeof init>;
  const common = {
    ...facts,
    means: (state: Aged) => state.arms.mean,
    reward: (pull: Pull<Aged>) => reward({ ...pull, state: pull.state.arms }),
  };
  const restless = asEnvironment({
    ...common,
    ...more,
    init,
    advance: ({ fixed, arms: all }, { round, random }) => ({
      fixed,
      arms: tick(all, {
        fixed,
        arm: iota(arms),
        age: round.add(1),
        own: (tensor) => tensor,
        random: random.child('tick', arms),
      }),
    }),
    longRunMeans: longRunMeans && ((state) => longRunMeans(state.arms)),
    hiddenState: hiddenState && ((state) => hiddenState(state.arms)),
  });
  if (clock === 'rounds') return restless;
  return asEnvironment({
    ...common,
    rested: true,
    alwaysPulled: () => restless,
    init: (random) => ({ ...init(random), pulls: intZeros(arms) }),
    advance({ fixed, arms: all, pulls }, { arm, random }) {
      const own = (tensor: Tensor): Tensor => atArm(tensor, arm);
      const aged = tick(mapState(all, own), {
        fixed,
        arm,
        age: pulls.at(arm).add(1),
        own,
        random: random.child('tick'),
      });
      return {
        fixed,
        arms: zipStates(all, aged, (leaf, _, next) => leaf.setAt(arm, next)),
        pulls: pulls.addAt(arm, 1),
      };
    },
  });
}
