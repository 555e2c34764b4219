// Exp3 over the lengths of a base's window, with one choice for each block of rounds.
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { widthOf } from '../../bandit/scale.ts';
import { filled } from '../../common/arrays.ts';
import { ln } from '../../common/portable-log.ts';
import {
  accumulate,
  accumulateAt,
  axis,
  param,
  type Random,
  type RunningSum,
  runningSum,
  type State,
  table,
  type Tensor,
  when,
} from '../../tensor/index.ts';
import { withUniformShare } from '../exp3.ts';
import { hasBinaryRewards, type InWindow } from '../parts/memory.ts';
import { fromRange, unitRewards } from '../parts/reward-views.ts';
import { weighed } from '../parts/weighing.ts';
import { weightsAmong } from '../parts/weighted-plays.ts';
import { everyPeriod, restarting } from './restart.ts';

/** Exp3's weights, and the present block: its choice, the chance that this had, and its reward so far. */
type Block = { logWeights: RunningSum; choice: Tensor; chance: Tensor; window: Tensor; gain: RunningSum };
type Choosing = { base: State; block: Block };

/** The t of a window's ln t is at most its length. */
const timed = <D extends Decision>(_: State, decision: InWindow<D>): D => ({
  ...decision,
  time: decision.time.minimum(decision.window ?? decision.time),
});

/** `windowed` must have a window of `length` rounds, which is then shortened. */
export function choosingWindows(setting: PolicySetting, windowed: Policy, length: number, noiseSd: number): Policy {
  const { horizon, environment } = setting;
  const steps = Math.max(1, Math.ceil(ln(length)));
  const choices = axis('choices', steps + 1, { resizable: true });
  const windows = table(
    [choices],
    filled(choices.size, (j) => Math.floor(length ** (j / steps) + 1e-9)),
    'int32',
  );
  const blocks = Math.ceil(horizon / length);
  const exploration = Math.min(1, Math.sqrt((choices.size * ln(choices.size)) / ((Math.E - 1) * blocks)));
  // Exp3 needs a block's gain in [0, 1]. The base sees rewards as they are.
  const { range, facts } = unitRewards(setting);
  const gainOf = environment.scale ? fromRange(range) : (reward: Tensor) => reward;
  const span = 2 * length + 4 * (noiseSd / widthOf(range)) * Math.sqrt(length * ln(horizon / Math.sqrt(length)));
  const [rate, perGain] = [param(exploration / choices.size), param(1 / (span * (environment.plays?.size ?? 1)))];
  const mixed = withUniformShare(choices, exploration);

  function begun(logWeights: RunningSum, random: Random): Block {
    const chances = mixed(weightsAmong(logWeights));
    const choice = random.outcome('window', chances, choices);
    const gain = runningSum([], { compensated: !hasBinaryRewards(setting) });
    return { logWeights, choice, chance: chances.at(choice), window: windows.at(choice), gain };
  }

  function movedOn(block: Block, { round, play, random }: Feedback): Block {
    const { logWeights, choice, chance, gain } = block;
    const isLast = round.add(1).mod(param(length, 'int32')).equal(0);
    const step = gain.value.mul(perGain).add(0.5).mul(rate).div(chance);
    return when(
      play ? isLast.and(play.isLast) : isLast,
      () => begun(accumulateAt(logWeights, choice, step), random),
      block,
    );
  }

  const restarted = restarting(
    setting,
    wrap(windowed, { viewDecision: timed, viewFeedback: timed }),
    everyPeriod(length),
  );
  const within = <D extends Decision>({ block }: Choosing, decision: D): InWindow<D> => ({
    ...decision,
    window: block.window,
  });
  const inBlocks = wrap<State, Choosing>(restarted, {
    // The weights depend on each block's window, which a weighting cannot see.
    annotations: weighed(undefined),
    init: (random) => ({ base: restarted.init(random), block: begun(runningSum([choices]), random) }),
    viewDecision: within,
    viewFeedback: within,
  });
  return wrap<Choosing>(inBlocks, {
    ...facts,
    learn: (state, feedback, actedOn) => ({
      ...inBlocks.learn(state, feedback, actedOn),
      block: movedOn({ ...state.block, gain: accumulate(state.block.gain, gainOf(feedback.reward)) }, feedback),
    }),
    skip: (state, feedback) => ({ ...inBlocks.skip(state, feedback), block: movedOn(state.block, feedback) }),
    // Exp3's weights and its blocks belong to all arms, so a restart from outside begins everything again.
    forget: undefined,
  });
}
