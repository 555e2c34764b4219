import { describe, expect, test } from '@jest/globals';
import { sticky } from '../../examples/plugins/sticky.ts';
import {
  allSamples,
  type CompletePolicy,
  constant,
  definePolicy,
  type Experiment,
  indexPolicy,
  intZeros,
  iota,
  type Plugin,
  type Policy,
  type PolicySetting,
  simulate,
  type Spec,
  specField,
  type Tensor,
  upperConfidenceBound,
  wrap,
  z,
} from '../../src/index.ts';
import { sticky as handWritten } from '../released/0.2.0/sticky.ts';
import { curvesOf, final, simulateSmall } from '../support/experiments.ts';

const SMALL = { environment: { type: 'bernoulli', means: [0.3, 0.5, 0.7] }, horizon: 200, trials: 20, checkpoints: 2 };

const wrapper = (create: (base: CompletePolicy, setting: PolicySetting) => Policy): Plugin =>
  definePolicy({
    type: 'mine',
    summary: '',
    params: z.object({ base: specField }),
    create: ({ base }, setting) => create(setting.policy(base), setting),
  });
const around = (base: Spec, plugin: Plugin, more: Partial<Experiment> = {}) =>
  simulateSmall({ ...SMALL, policies: [{ type: 'mine', base }, base], curves: ['pulls'], ...more }, [plugin]);

describe('wrap', () => {
  test("with a choice of its own still hands the base its memo, and shows the base's parameters", async () => {
    const same = wrapper((base) => wrap(base, { choose: (state, decision) => base.choose(state, decision) }));
    const result = await around('exp3', same, { delay: 9 });
    expect(curvesOf(result)[0]).toEqual(curvesOf(result)[1]);
    expect(result.policies[0].resolved).toEqual({ base: { type: 'exp3', ...result.policies[1].resolved } });
  });

  test.each(['ucb', 'exp3'])('forces a pull on %s wherever its arm is available', async (base) => {
    const first = wrapper((own) => wrap(own, { force: () => ({ now: constant(true), arm: intZeros() }) }));
    const result = await around(base, first, { availability: [{ to: 150 }, 1, 1], plays: 2 });
    expect(final(result, 'pulls-1').mean).toBe(150);
  });

  test('lets the base learn from other rewards', async () => {
    const contrary = wrapper((base) =>
      wrap(base, { viewFeedback: (_, feedback) => ({ ...feedback, reward: feedback.reward.oneMinus() }) }),
    );
    const result = await around('kl-ucb', contrary, { environment: { type: 'bernoulli', means: [0, 1] } });
    expect([0, 1].map((policy) => final(result, 'pulls-1', policy).mean)).toEqual([199, 1]);
  });

  test("says where the base's state belongs", async () => {
    const misplaced = wrapper((base) => wrap(base, { init: (random) => ({ inner: base.init(random) }) }));
    await expect(around('ucb', misplaced)).rejects.toThrow(/keep the base's state under `base`.*wrap\.test\.ts:\d+/);
  });

  test("does not claim its base's bounds", async () => {
    const policies = [{ type: 'mine', base: 'weighted-ucb' }, 'weighted-ucb'];
    const result = await simulate(
      { ...SMALL, policies },
      { bounds: true, plugins: [wrapper((base) => wrap(base, {}))] },
    );
    expect(result.policies.map(({ bounds = [] }) => bounds.some(({ name }) => name.includes('Cortes')))).toEqual([
      false,
      true,
    ]);
  });
});

test('a new score spread over a finished policy is the one that is played', async () => {
  const last = wrapper((_, setting) => ({
    ...indexPolicy(allSamples(setting), upperConfidenceBound(2)),
    score: (): Tensor => iota(setting.arms).toFloat(),
  }));
  expect(final(await around('ucb', last), 'pulls-3').mean).toBe(SMALL.horizon);
});

describe("the manual's wrapper", () => {
  const held = (plugin: Plugin, base: Spec, more: Partial<Experiment>, rounds = 1) =>
    simulateSmall({ ...SMALL, policies: [{ type: 'sticky', base, rounds }, base], ...more }, [plugin]);
  const FADING = { type: 'discounted-ucb', discount: 0.9 };

  test('changes nothing when it holds no choice, though arms are missing', async () => {
    const [wrapped, bare] = curvesOf(await held(sticky, FADING, { availability: 0.3 }));
    expect(wrapped).toEqual(bare);
  });

  test('holds the arm that it pulled, however late the feedback', async () => {
    const result = await held(sticky, 'uniform', { delay: 30, trials: 1, curves: ['pulls'] }, 50);
    expect([1, 2, 3].map((arm) => final(result, `pulls-${arm}`).mean % 50)).toEqual([0, 0, 0]);
  });

  test.each<[Spec, Partial<Experiment>]>([
    [FADING, {}],
    ['glr', { availability: 0.3, delay: 4 }],
    ['exp3', { delay: { geometric: 3, max: 9 } }],
  ])('as 0.2.0 wrote it by hand still runs over %j with %j', async (base, more) => {
    const [wrapped, bare] = curvesOf(await held(handWritten, base, more));
    expect(wrapped).toEqual(bare);
  });

  test.each<[Spec, Partial<Experiment>, string]>([
    [FADING, { availability: 0.3 }, 'skip'],
    ['explore-then-commit', { delay: { uniform: [0, 9] } }, 'acted'],
    ['glr', { curves: ['detections'] }, 'events'],
    ['glr', { curves: ['restarts'] }, 'curves'],
  ])('as 0.2.0 wrote it is refused over %j with %j, for want of %s', (base, more, hook) =>
    expect(held(handWritten, base, more)).rejects.toThrow(
      new RegExp(`^policies.sticky: .*${hook}\\(\\).*wrap\\(base, changes\\)`),
    ),
  );
});
