// A host policy's stand-in in the kernel. It is an ordinary policy, so the wrappers for delays, plays, availability,
// `updateEvery` and logs treat it as they treat any other. All that it does with feedback is to put it in an outbox.
import { highest } from '../../bandit/arm-choice.ts';
import { asPolicy, ON_HOST, type Policy, type PolicySetting } from '../../bandit/policy.ts';
import { conform } from '../../bandit/rewards.ts';
import type { Decision } from '../../bandit/round.ts';
import { ParamError } from '../../params/validate.ts';
import { type Axis, axis, intZeros, iota, sizeOf, Tensor, where, zeros } from '../../tensor/index.ts';
import { input } from '../../tensor/input.ts';
import { nextSlot } from '../parts/memory.ts';
import { type Hosted, sourceFor } from './session.ts';

const asBase = (): ParamError =>
  new ParamError(
    '',
    "is a host policy, so it cannot be another policy's base. That policy would restart or copy its state trial by trial, inside the kernel, and a host policy's state is outside. Do that in the host policy itself.",
  );

/** A ring with room for all that can arrive between two decisions. One more slot tells a full ring from an empty one. */
function outboxSlots({ environment: { plays, delaySpread = 0 }, batch = 1 }: PolicySetting, rounds: number): Axis {
  return axis('outbox', Math.min(batch + delaySpread, rounds) * (plays?.size ?? 1) + 1);
}

/** Of several plays, those that are available keep their order, and arms drawn at random take the others' places. */
function availableFirst(named: Tensor, arms: Axis, plays: Axis, decision: Decision): Tensor {
  const rank = where(iota(arms).equal(named), sizeOf(plays).sub(iota(plays)).add(1).toFloat(), 0).max(plays);
  return highest(rank.maximum(decision.random.uniform('instead', arms)), decision).arm;
}

export function askingTheHost(hosted: Hosted, setting: PolicySetting): Policy {
  if (setting.isBase) throw asBase();
  const { arms, environment, rounds = setting.horizon } = setting;
  const { plays, segments, shows = {} } = environment;
  const slots = outboxSlots(setting, rounds);
  const source = sourceFor(hosted, slots.size, {
    ...{ arms: arms.size, horizon: rounds, plays: plays?.size ?? 1 },
    ...{ contextSize: shows.context?.size ?? 0, featureSize: shows.features?.size ?? 0, segments: segments?.size ?? 0 },
  });
  const alongAxes = (value: Tensor | undefined, ...axes: (Axis | undefined)[]): Tensor | undefined =>
    value &&
    conform(
      value.toFloat(),
      axes.filter((one) => one !== undefined),
      'an observation',
    );
  return asPolicy({
    annotations: { [ON_HOST]: true },
    init: () => ({ slot: intZeros(), round: intZeros(slots), arm: intZeros(slots), reward: zeros(slots) }),
    act(outbox, decision) {
      const { observation: { context, features, segment, available } = {}, tick: round = decision.round } = decision;
      const shown = {
        ...outbox,
        context: alongAxes(context, shows.context),
        features: alongAxes(features, arms, shows.features),
        segment,
        available: available?.broadcast(arms),
      };
      const named = input(source, { dtype: 'int32', axes: plays ? [plays] : [], round, shown });
      return { arm: plays && available ? availableFirst(named, arms, plays, decision) : named, memo: () => round };
    },
    learn: ({ slot, ...held }, { arm, reward, memo }) => ({
      slot: nextSlot(slot, slots),
      round: held.round.setAt(slot, memo as Tensor),
      arm: held.arm.setAt(slot, arm),
      reward: held.reward.setAt(slot, reward),
    }),
    forget() {
      throw asBase();
    },
  });
}
