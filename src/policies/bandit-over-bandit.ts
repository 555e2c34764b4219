import { z } from 'zod';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { ln } from '../common/portable-log.ts';
import { everyArm, type PerArm } from '../inference/per-arm.ts';
import { listInWords } from '../params/describe.ts';
import { orAuto, roundCount, specField } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { paramAlong, where } from '../tensor/index.ts';
import { type Index, indexPolicy, upperConfidenceBound } from './parts/index-policy.ts';
import { slidingWindow } from './parts/memory.ts';
import { alphaField, noiseField, Tuning } from './parts/tuning.ts';
import { USUAL_ALPHA } from './ucb.ts';
import { baseOf } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';
import { choosingWindows } from './wrappers/window-choice.ts';

const WINDOWED = ['ucb', 'kl-ucb', 'thompson', 'linear-ucb', 'linear-thompson'].map((name) => `sliding-window-${name}`);

/** mean + sigma sqrt(2 ln(2 K T²) / n) */
function horizonBound({ arms, horizon }: PolicySetting, noiseSd: PerArm): Index {
  const radius = paramAlong(arms, noiseSd, (sd) => sd * Math.sqrt(2 * ln(2 * arms.size * horizon ** 2)));
  return ({ count, total }) => where(count.greater(0), total.add(radius.mul(count.sqrt())).div(count), Infinity);
}

function windowedBase(given: z.output<typeof specField>, block: number, setting: PolicySetting): Policy {
  const spec = typeof given === 'string' ? { type: given } : given;
  if (!WINDOWED.includes(spec.type))
    throw new ParamError('base', `got ${spec.type}, but it must have a window to choose: ${listInWords(WINDOWED)}.`);
  const fixed = ['window', 'changes'].find((field) => field in spec);
  if (fixed) throw new ParamError(`base.${fixed}`, 'cannot be set, since bandit-over-bandit chooses the window.');
  return baseOf({ ...spec, window: block }, setting);
}

export const banditOverBandit = defineUnitPolicy({
  type: 'bandit-over-bandit',
  summary:
    'A sliding-window policy, started afresh in each block with a window that Exp3 chooses. Poor at practical horizons, where Exp3 has too few blocks to learn from.',
  formula:
    'the windows are floor(H^(j / D)) for j = 0 to D = ceil(ln H); a block with total reward G pays Exp3 1/2 + G / Q, where Q = 2 H + 4 sigma sqrt(H ln(T / sqrt H))',
  exceptions: {
    lateLearning: 'It starts afresh in each block, and a block can be over before its own feedback comes.',
  },
  source: 'Cheung, Simchi-Levi and Zhu, 2019; checked against other implementations, not the paper',
  params: z.object({
    block: orAuto(roundCount).describe(
      'H, the rounds in a block, at most T; `auto` is floor(sqrt(K T)). For d features, d^(2/3) sqrt(T) and d sqrt(T) are in use',
    ),
    width: z
      .enum(['horizon', 'window'])
      .default('horizon')
      .describe("with no base, the UCB's width: sigma sqrt(2 ln(2 K T²) / n), or that of `sliding-window-ucb`"),
    alpha: alphaField(USUAL_ALPHA, ', with width: window'),
    noiseSd: noiseField,
    base: specField
      .optional()
      .describe('any sliding-window policy, such as sliding-window-linear-ucb, in place of UCB'),
  }),
  create({ base, width, alpha, ...params }, setting) {
    const { arms, horizon } = setting;
    if (base !== undefined && width === 'window')
      throw new ParamError('width', 'cannot go with a base, which has its own.');
    if (alpha !== 'auto' && alpha !== USUAL_ALPHA && width !== 'window')
      throw new ParamError('alpha', base === undefined ? 'needs width: window.' : 'belongs on the base.');
    const tuning = new Tuning(setting);
    const noiseSd = tuning.noiseSd(params.noiseSd);
    const given = params.block === 'auto' ? params.block : Math.min(params.block, horizon);
    const block = tuning.resolve('block', given, () => Math.min(horizon, Math.floor(Math.sqrt(arms.size * horizon))));
    const windowed: Policy =
      base === undefined
        ? indexPolicy(
            slidingWindow({ ...setting, restarted: true }, block),
            width === 'window'
              ? upperConfidenceBound(tuning.alpha(alpha, USUAL_ALPHA))
              : horizonBound(setting, noiseSd),
          )
        : windowedBase(base, block, setting);
    const sigma = everyArm(noiseSd, arms.size).reduce((a, b) => Math.max(a, b));
    return tuning.applyTo(choosingWindows(setting, windowed, block, sigma));
  },
});
