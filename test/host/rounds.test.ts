import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { type Experiment, type HostFeedback, replay, simulate } from '../../src/index.ts';
import { temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { HASHING_TWINS, hostPolicy, onArm } from '../support/host-policies.ts';
import { PTX_ONLY, standIn } from '../support/stand-in.ts';
import { expectAgreement } from '../support/statistics.ts';
import { describeFull, testFirst } from '../support/tiers.ts';
import { describeWithNvrtc } from '../support/toolchains.ts';

const newFolder = temporaryFolders();

const means = (arms: number): number[] => Array.from({ length: arms }, (_, arm) => 0.2 + (0.6 * arm) / arms);
const BERNOULLI = { type: 'bernoulli', means: means(4) };
const CONTEXTUAL = { type: 'contextual', theta: [[1, 0], [0, 1], [-1, 0]], rotation: 50 }; // prettier-ignore
const SHOP = { type: 'log', file: 'examples/shop-log.csv', arm: 'banner', reward: 'clicks', count: 'views' };
const RANDOM_DELAY = { geometric: 4, max: 30 };

const events = join(newFolder(), 'events.csv');
const event = (i: number): string =>
  `${'ABC'[(i * i + (i >> 2)) % 3]},${Number(i % 7 < 3)},${(i * 37) % 101},${(i * 53) % 97}`;
writeFileSync(events, ['arm,click,x,y', ...Array.from({ length: 400 }, (_, i) => event(i))].join('\n'));
const REPLAYED = { type: 'log', file: events, arm: 'arm', reward: 'click', context: ['x', 'y'], method: 'replay' };

type Rounds = Partial<Experiment> & { name: string; updateEvery?: number };
const ROUNDS: Rounds[] = [
  { name: 'plain rounds', regret: ['dynamic', 'static', 'pseudo'], curves: ['pulls'] },
  { name: 'a context, a random delay and updateEvery', environment: CONTEXTUAL, delay: RANDOM_DELAY, updateEvery: 3 },
  { name: 'many changing arms', environment: { type: 'random-piecewise', arms: 40, rate: 0.1 }, curves: ['pulls'] },
  { name: 'rested arms', environment: { type: 'rotting', arms: 3, clock: 'pulls' }, availability: 0.6 },
  { name: 'features', environment: { type: 'linear', arms: 5, theta: [1, 0, -1], features: 'sphere' } },
  { name: 'segments', environment: { type: 'segmented', environments: [BERNOULLI, BERNOULLI, BERNOULLI] } },
  { name: 'a fixed delay', delay: 5 },
  { name: 'a delay past the horizon', delay: { uniform: [50, 500] } },
  { name: 'conversions', delay: { uniform: [1, 6], max: 4, conversionsOnly: true } },
  { name: 'updateEvery', updateEvery: 25 },
  { name: 'availability and a delay', availability: [0.5, 0.3, 0.6, { from: 10, to: 40 }], delay: RANDOM_DELAY },
  { name: 'plays', plays: 3 },
  { name: 'many plays, late', environment: { type: 'bernoulli', means: means(30) }, plays: 20, delay: RANDOM_DELAY },
  { name: 'plays and updateEvery', plays: 2, updateEvery: 4, delay: 2 },
  { name: "a log's worlds", environment: { ...SHOP, time: 'date', segment: 'device' }, delay: 3 },
  { name: "a log's replay", environment: REPLAYED },
  { name: "a log's replay and updateEvery", environment: REPLAYED, updateEvery: 4 },
];

function experimentFor({ name: _, updateEvery, ...rounds }: Rounds, ...policies: object[]): Experiment {
  const specs = policies.map((policy) => ({ type: 'mine', ...policy, updateEvery }));
  return { environment: BERNOULLI, horizon: 70, trials: 37, checkpoints: 9, ...rounds, policies: specs };
}

async function expectSameBits(experiment: Experiment, options: Parameters<typeof simulate>[1]) {
  const result = await simulate(experiment, options);
  const [host, fused] = result.policies;
  expect(host.curves).toEqual(fused.curves);
  expect(host.final).toEqual({ ...fused.final, difference: expect.objectContaining({ mean: 0, se: 0 }) });
  return result;
}

describe.each(['wasm', 'native'] as const)('on %s, a host policy', (backend) => {
  const cases = backend === 'wasm' ? test : testFirst(1);
  const some = backend === 'wasm' ? ROUNDS : ROUNDS.filter(({ name }) => /plain|context|many/.test(name));

  cases.each(some.filter(({ plays }) => !plays))("on one arm has fixed's bits, with $name", async (rounds) => {
    const result = await expectSameBits(experimentFor(rounds, {}, { type: 'fixed', arm: 2 }), {
      backend,
      plugins: [onArm(1)],
    });
    expect(result.backend.name).toBe(backend);
  });

  cases.each(some)('is told what a traced policy is told, and when, with $name', async (rounds) => {
    await expectSameBits(experimentFor(rounds, {}, { type: 'traced' }), { backend, plugins: HASHING_TWINS });
  });
});

test('all the feedback arrives once, the last round included, and may be kept', async () => {
  const kept: HostFeedback[] = [];
  const plugin = hostPolicy(({ trials }) => ({
    choose: ({ round }) => Promise.resolve(Array<number>(trials).fill(round % 4)),
    learn: (feedback) => new Promise((done) => setTimeout(done, 0)).then(() => void kept.push(feedback)),
  }));
  const experiment = { environment: BERNOULLI, policies: ['mine'], horizon: 6, trials: 3 };
  const result = await simulate(experiment, { plugins: [plugin] });
  expect(kept.map(({ trial, round, arm }) => [...trial, ...round, ...arm].join(''))).toEqual([
    ...['012000000', '012111111', '012222222', '012333333', '012444000', '012555111'],
  ]);
  const paid = kept.flatMap(({ reward }) => [...reward]).reduce((a, b) => a + b);
  expect(paid / 3).toBeCloseTo(final(result, 'reward').mean, 12);
});

test('of several plays, an unavailable choice gives way to an available arm that was not chosen, at random', async () => {
  const plugins = [hostPolicy(({ trials }) => ({ choose: () => new Int32Array(2 * trials).map((_, i) => i % 2) }))];
  const experiment = { environment: BERNOULLI, policies: ['mine'], plays: 2, horizon: 100, curves: ['pulls'] };
  const result = await simulate({ ...experiment, availability: [0, 1, 1, 1] }, { plugins });
  expect([1, 2].map((arm) => final(result, `pulls-${arm}`).mean)).toEqual([0, 100]);
  expect(final(result, 'pulls-3').mean + final(result, 'pulls-4').mean).toBe(100);
  expectAgreement(final(result, 'pulls-3'), 50);
});

test('a trace shows the pulls and the contexts that the policy met', async () => {
  const seen: number[][] = [];
  const plugin = hostPolicy(({ trials }) => ({
    choose({ round, context = [] }) {
      seen.push([round % 3, context[4 * 2], context[4 * 2 + 1]]);
      return new Int32Array(trials).fill(round % 3);
    },
  }));
  const experiment = { environment: CONTEXTUAL, policies: ['mine'], horizon: 5, trials: 9 };
  const [{ columns }] = await replay(experiment, 5, { plugins: [plugin] });
  expect([...columns.arm].map((arm, t) => [arm - 1, columns['context-1'][t], columns['context-2'][t]])).toEqual(seen);
});

describeFull('beside fused policies', () => {
  const experiment = experimentFor({ name: '' }, {}, { type: 'fixed', arm: 2 });

  test('on tfjs, it meets the same trials on the CPU, and the result says so', async () => {
    const result = await expectSameBits(experiment, { backend: 'tfjs', plugins: [onArm(1)] });
    expect(result.notices).toContainEqual(expect.stringMatching(/^The trials ran on native .*, tfjs /));
  });

  describeWithNvrtc('in the stand-in', () => {
    test('on cuda, it does too; and alone, its result claims no GPU', async () => {
      const driver = await standIn(newFolder(), PTX_ONLY);
      const options = { backend: 'cuda', plugins: [onArm(1)] } as const;
      const both = await driver.use(() => expectSameBits(experiment, options));
      expect(both.notices).toContainEqual(expect.stringMatching(/^The trials ran on native .*, cuda /));
      expect(both.backend).toMatchObject({ name: 'cuda', gpu: true });
      const alone = await driver.use(() => simulate({ ...experiment, policies: ['mine'] }, options));
      expect(alone.backend).toMatchObject({ name: 'native', gpu: false });
    });
  });
});
