import { z } from 'zod';
import { asPolicy } from '../bandit/policy.ts';
import { atRoundEnd, type Feedback } from '../bandit/round.ts';
import { filled } from '../common/arrays.ts';
import {
  axis,
  constant,
  intZeros,
  loop,
  mapState,
  param,
  type RunningSum,
  stateAt,
  table,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import { zipStates } from '../tensor/state.ts';
import { upperConfidenceBound } from './parts/index-policy.ts';
import { allSamples } from './parts/memory.ts';
import { assumingUnitRewards } from './parts/reward-views.ts';
import { alphaField, Tuning } from './parts/tuning.ts';
import { USUAL_ALPHA } from './ucb.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** A UCB that lasts 2^slot rounds, and has acted in `age` of them. */
type Copy = { sums: { count: Tensor; total: RunningSum }; age: Tensor; slot: Tensor };

/** `paused` has, for each slot, the copy that the one in that slot took over from. `block` is n. */
type Copies = { acting: Copy; paused: Copy; block: Tensor };

export const master = defineUnitPolicy({
  type: 'master',
  summary:
    'MASTER over UCB: fresh copies of UCB take over at random, for stretches of every length. Poor at practical horizons, where its tests cannot fire.',
  formula:
    'in block n, of 2^n rounds, each aligned stretch of 2^m rounds gets a copy with probability rho(2^n) / rho(2^m), where rho(x) = sqrt(K / x) + K / x; the shortest acts and learns. Its two tests have thresholds above 1 at every horizon allowed here, so it never restarts',
  exceptions: {
    lateLearning: 'Most of its copies last only a few rounds, and are over before their own feedback comes.',
  },
  source: 'Wei and Luo, 2021; from another implementation and Gerogiannis, Huang and Veeravalli, 2024, not the paper',
  params: z.object({
    alpha: alphaField(USUAL_ALPHA),
    width: z
      .enum(['pulls', 'horizon'])
      .default('pulls')
      .describe(
        "the t of sqrt(alpha ln t / n): the copy's own pulls, as in `ucb`, or T / delta = T², as the paper is recalled to have",
      ),
  }),
  create({ alpha, width }, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting);
    // There is a slot for round T + 1 too. The last round prepares it, and it may begin a new block.
    const slots = axis('slots', Math.floor(Math.log2(horizon + 1)) + 1, { resizable: true });
    const rho = table(
      [slots],
      filled(slots.size, (m) => Math.sqrt(arms.size / 2 ** m) + arms.size / 2 ** m),
    );
    const [memory, index] = [allSamples(setting), upperConfidenceBound(tuning.alpha(alpha, USUAL_ALPHA))];
    const fresh = (slot: Tensor): Copy => ({ sums: memory.init(), age: zeros(), slot });

    /** Before round t, from 1, the stretch of each slot m ends if 2^m divides t, and the next begins. */
    function renewed({ acting, paused, block: before }: Copies, { round, random }: Feedback): Copies {
      const resumed = (copy: Copy, m: Tensor): Copy => whereState(copy.slot.equal(m), stateAt(paused, slots, m), copy);
      const { copy, odd, top } = loop({
        times: slots.size,
        init: { copy: resumed({ ...acting, age: acting.age.add(1) }, intZeros()), odd: round.add(2), top: intZeros() },
        while: (state) => state.odd.mod(2).equal(0),
        step: (state, m) => ({ copy: resumed(state.copy, m.add(1)), odd: state.odd.floorDiv(2), top: m.add(1) }),
      });
      const block = where(odd.equal(1), top, before);
      const begun = loop({
        times: slots.size,
        init: { acting: copy, paused },
        while: (_, pass) => pass.lessEqual(top),
        step(state, pass) {
          const m = top.sub(pass);
          return {
            acting: whereState(random.chance('copy', rho.at(block).div(rho.at(m))), fresh(m), state.acting),
            paused: zipStates(state.paused, state.acting, (all, _, own) => all.setAt({ slots: m }, own)),
          };
        },
      });
      return { ...begun, block };
    }

    const movedOn = (state: Copies, feedback: Feedback): Copies =>
      atRoundEnd(feedback, renewed(state, feedback), state);
    const policy = asPolicy<Copies>({
      init: () => ({
        acting: fresh(intZeros()),
        paused: mapState(fresh(intZeros()), (leaf) => constant(0, leaf.dtype).broadcast(slots, ...leaf.axes)),
        block: intZeros(),
      }),
      score: ({ acting: { sums, age } }, decision) =>
        index(memory.recall(sums, width === 'pulls' ? age : param(horizon ** 2)), decision),
      learn: (state, feedback) =>
        movedOn({ ...state, acting: { ...state.acting, sums: memory.learn(state.acting.sums, feedback) } }, feedback),
      skip: movedOn,
      events: () => ({ restarted: constant(false).broadcast(arms) }),
      curves: () => ({ restarts: zeros() }),
    });
    return tuning.applyTo(tuning.scale() ? policy : assumingUnitRewards(setting, policy));
  },
});
