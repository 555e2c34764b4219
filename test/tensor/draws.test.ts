import { describe, expect, test } from '@jest/globals';
import { sampler } from '../../src/inference/distribution.ts';
import { sampleGamma } from '../../src/inference/samplers.ts';
import { philox } from '../../src/runtime/philox.ts';
import { philoxKey } from '../../src/runtime/seed.ts';
import { accumulate, axis, constant, loop, param, runningSum, table, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { streamOf } from '../../src/tensor/random.ts';
import { expressions, KEY, runProgram } from '../support/programs.ts';
import { referenceDraw, referencePhilox, toUniform } from '../support/reference-philox.ts';
import { estimate, expectAgreement, expectShare, integrate } from '../support/statistics.ts';

/** From kat_vectors of the Random123 library. */
const KNOWN_ANSWERS = [
  { counter: [0, 0, 0, 0], key: [0, 0], words: [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8] },
  {
    counter: [0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff],
    key: [0xffffffff, 0xffffffff],
    words: [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
  },
  {
    counter: [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
    key: [0xa4093822, 0x299f31d0],
    words: [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
  },
];

test.each(KNOWN_ANSWERS)('Philox gives the published answer for key $key', ({ counter, key, words }) => {
  expect(referencePhilox(counter, key)).toEqual(words);
  const block = Uint32Array.from(counter);
  philox(block, [key[0], key[1]]);
  expect([...block]).toEqual(words);
});

describe.each(['native', 'tfjs'] as const)('draws on %s', (backend) => {
  test('follow the counter layout, for single, per-arm and in-loop draws', async () => {
    const builder = new ProgramBuilder();
    const [few, many, passes] = [axis('few', 6), axis('many', 21), axis('passes', 6)];
    const first = {
      single: zeros(),
      few: zeros(few),
      many: zeros(many),
      looped: zeros(passes),
      normal: zeros(few),
      z: zeros(),
    };
    const { state } = builder.scan(7, first, (_, round) => {
      const random = builder.random('role', round);
      return {
        single: random.uniform('a'),
        few: random.uniform('b', few),
        many: random.uniform('c', many),
        looped: loop({ times: 6, init: zeros(passes), step: (seen, pass) => seen.setAt(pass, random.uniform('d')) }),
        normal: random.normal('e', few),
        z: random.normal('f'),
      };
    });
    const values = (await runProgram(backend, builder.finish(state, [3, 7]))).map(([value]) => value);
    const draws = (kind: 'uniform' | 'normal', name: string, round: number, count?: number): number[] =>
      Array.from({ length: count ?? 1 }, (_, i) => referenceDraw(kind, `role/${name}`, round, count && i, KEY));
    [2, 6].forEach((round, checkpoint) => {
      const own = values.slice(41 * checkpoint, 41 * (checkpoint + 1));
      const uniforms = [undefined, 6, 21, 6].flatMap((count, i) => draws('uniform', 'abcd'[i], round, count));
      expect(own.slice(0, 34)).toEqual(uniforms);
      [...draws('normal', 'e', round, 6), ...draws('normal', 'f', round)].forEach((z, i) =>
        expect(own[34 + i]).toBeCloseTo(z, 5),
      );
    });
  });

  test('reach the highest trial numbers', async () => {
    const firstTrial = 3_999_999_997;
    const [values] = await runProgram(
      backend,
      expressions((random) => [random.uniform('u')]),
      3,
      { firstTrial },
    );
    const stream = streamOf('test/init/u/uniform');
    expect([...values]).toEqual(
      [0, 1, 2].map((i) => toUniform(referencePhilox([firstTrial + i, 0, 0, stream], KEY)[0])),
    );
  });

  test('chance uses its second word when the probability lies within one step of the first', async () => {
    const u = referenceDraw('uniform', 'test/init/c', 0, undefined, KEY);
    const fine = referenceDraw('uniform', 'test/init/c/fine', 0, undefined, KEY);
    const offsets = [-1, 0, 0.5, 1];
    const program = expressions((random) => offsets.map((offset) => random.chance('c', param(u + offset * 2 ** -23))));
    expect((await runProgram(backend, program)).map(([value]) => value)).toEqual([0, 0, Number(fine < 0.5), 1]);
  });
});

describe('samplers', () => {
  const TRIALS = 400_000;
  const expectCdf = (values: Float32Array, points: number[], cdf: (x: number) => number): void => {
    for (const x of points)
      expectShare(
        values.reduce((count, value) => count + Number(value <= x), 0),
        values.length,
        cdf(x),
      );
  };
  const normalCdf = (x: number): number => integrate((z) => Math.exp(-(z * z) / 2) / Math.sqrt(2 * Math.PI), -12, x);

  test('uniform, normal, integer and categorical draws have their distributions', async () => {
    const [pair, kinds] = [axis('pair', 2), axis('kinds', 4)];
    const program = expressions((random) => [
      random.uniform('u'),
      random.normal('z', pair),
      random.integer('i', 7),
      random.categorical('c', table([kinds], [1, 0, 5, 2]), kinds),
    ]);
    const [u, z1, z2, integer, category] = await runProgram('native', program, TRIALS);
    expectCdf(u, [0.001, 0.3, 0.5, 0.999], (x) => x);
    for (const z of [z1, z2]) expectCdf(z, [-3.5, -2, -0.7, 0, 0.4, 1.5, 3.5], normalCdf);
    expectAgreement(estimate(z1.map((z, i) => z * z2[i])), 0);
    expectAgreement(estimate(z1.map((z, i) => (z * z2[i]) ** 2)), 1);
    expectCdf(integer, [-1, 0, 3, 5, 6], (x) => (x + 1) / 7);
    expectCdf(category, [0, 1, 2, 3], (x) => [1, 1, 6, 8][x] / 8);
  });

  test.each([1, 2, 7])('Gamma(%d) has the Erlang distribution', async (shape) => {
    const [values] = await runProgram(
      'native',
      expressions((random) => [sampleGamma(random, 'test', param(shape))]),
      TRIALS,
    );
    const poisson = (k: number, x: number): number => (k === 0 ? Math.exp(-x) : (poisson(k - 1, x) * x) / k);
    const cdf = (x: number): number =>
      1 - Array.from({ length: shape }, (_, k) => poisson(k, x)).reduce((a, b) => a + b);
    expectCdf(
      values,
      [0.15, 0.5, 1, 2, 3].map((share) => share * shape),
      cdf,
    );
  });

  test('Gamma(1e7) keeps its variance in float32', async () => {
    const [values] = await runProgram(
      'native',
      expressions((random) => [sampleGamma(random, 'test', param(1e7))]),
      TRIALS,
    );
    expectAgreement(estimate(values), 1e7);
    expectAgreement(estimate(values.map((value) => (value - 1e7) ** 2)), 1e7);
  });

  test('each arm can have its own kind of distribution', async () => {
    const draw = sampler(
      [
        0.8,
        { uniform: [1, 3] },
        { normal: [2, 0.5] },
        { beta: [0.5, 0.5] },
        { beta: [3, 1] },
        { choice: [4, 5], weights: [3, 1] },
      ],
      [axis('arms', 6)],
    );
    const [known, uniform, normal, arcsine, cubic, choice] = await runProgram(
      'native',
      expressions((random) => [draw(random)]),
      TRIALS,
    );
    expect(new Set(known)).toEqual(new Set([Math.fround(0.8)]));
    expectCdf(uniform, [1.1, 2, 2.9], (x) => (x - 1) / 2);
    expectCdf(normal, [1, 2, 2.5], (x) => normalCdf((x - 2) / 0.5));
    expectCdf(arcsine, [1e-4, 0.2, 0.5, 0.99], (x) => (2 / Math.PI) * Math.asin(Math.sqrt(x)));
    expectCdf(cubic, [0.1, 0.5, 0.9], (x) => x ** 3);
    expectCdf(choice, [3, 4, 5], (x) => [0, 0.75, 1][x - 3]);
  });

  test('chance(1e-8) is not the 1.2e-7 of a single word', async () => {
    const builder = new ProgramBuilder();
    const [rounds, trials] = [100_000, 20_000];
    const { state } = builder.scan(rounds, runningSum(), (hits, round) =>
      accumulate(hits, builder.random('rare', round).chance('event', constant(1e-8)).toFloat()),
    );
    const [hits] = await runProgram('native', builder.finish({ hits: state.value }, [rounds]), trials);
    expectShare(
      hits.reduce((a, b) => a + b),
      rounds * trials,
      1e-8,
    );
  });
});

test('seeds are text: 1 equals "1", and no repetition or wide character collides', () => {
  expect(philoxKey(1)).toEqual(philoxKey('1'));
  const seeds = [1, 11, 111, '', 'ab', 'abab', 'A', '\u0141', '01', 'x'.repeat(300), `${'x'.repeat(299)}y`];
  expect(new Set(seeds.map((seed) => philoxKey(seed).join())).size).toBe(seeds.length);
});

describe('a categorical draw', () => {
  /** How often each outcome comes up in 1.6e8 draws. */
  async function counts(weights: number[]): Promise<number[]> {
    const outcomes = axis('outcomes', weights.length);
    const builder = new ProgramBuilder();
    const { state } = builder.scan(10_000, zeros(outcomes), (seen, round) =>
      seen.addAt(builder.random('test', round).categorical('outcome', table([outcomes], weights), outcomes), 1),
    );
    const slots = await runProgram('native', builder.finish({ state }, [10_000]), 16_000);
    return slots.map((values) => values.reduce((a, b) => a + b));
  }

  // One step of a uniform draw is 1.2e-7, which would come up 19 times.
  test.each([[[1e-8, 0.99999999]], [[0.5, 3e-7, 0, 0.25, 1e-9, 0.25]], [[3, 1, 2e-6]]])(
    'gives each of %j its share',
    async (weights) => {
      const total = weights.reduce((a, b) => a + b);
      (await counts(weights)).forEach((count, i) => expectShare(count, 1.6e8, weights[i] / total));
    },
  );
});
