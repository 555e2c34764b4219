import { describe, expect, test } from '@jest/globals';
import { constant, lgamma, param } from '../../src/tensor/index.ts';
import { expressions, runProgram } from '../support/programs.ts';

describe.each(['wasm', 'tfjs'] as const)('on %s', (backend) => {
  const evaluated = async (build: Parameters<typeof expressions>[0]): Promise<number[]> =>
    (await runProgram(backend, expressions(build))).map(([value]) => value);

  test("pow is JavaScript's, for an exponent that is a number or a tensor", async () => {
    const pairs = [0, 0.3, 1, 7.5, -2].flatMap((x) => [0, 1, 3, -2, 0.5, -1.5, 17].map((y) => [x, y]));
    const values = await evaluated(() => pairs.flatMap(([x, y]) => [param(x).pow(y), param(x).pow(param(y))]));
    const wrong = values.flatMap((value, i) => {
      const [x, y] = pairs[i >> 1];
      const exact = Math.fround(x) ** y;
      // The exponential turns the logarithm's rounding into a relative error of about 2^-23 |y ln x|.
      return Object.is(value, exact) || Math.abs(value / exact - 1) < 1e-5 ? [] : [{ x, y, value }];
    });
    expect(wrong).toEqual([]);
  });

  test('lgamma gives the logarithms of factorials, and of their half-way values', async () => {
    const logProduct = (from: number, to: number): number =>
      from > to ? 0 : Math.log(from) + logProduct(from + 1, to);
    const known = [1, 2, 3, 4, 5, 30, 2000].flatMap((n) => [
      [n, logProduct(1, n - 1)],
      [n - 0.5, Math.log(Math.PI) / 2 + logProduct(0.5, n - 1.5)],
    ]);
    const values = await evaluated(() => [...known.map(([x]) => x), 1e-20, 0, -1.5].map((x) => lgamma(param(x))));
    [...known, [1e-20, 20 * Math.LN10]].forEach(([, exact], i) =>
      expect(Math.abs(values[i] - exact)).toBeLessThan(2e-6 * Math.max(1, Math.abs(exact))),
    );
    expect(values.slice(-2)).toEqual([Infinity, NaN]);
  });

  test('oneMinus keeps the type', async () => {
    expect(constant(3, 'int32').oneMinus().dtype).toBe('int32');
    expect(await evaluated(() => [param(0.25).oneMinus(), param(3, 'int32').oneMinus()])).toEqual([0.75, -2]);
  });
});
