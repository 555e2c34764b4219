import { describe, expect } from '@jest/globals';
import { simulate } from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { isSlow, testWhere } from '../support/tiers.ts';

describe('wasm gives the bits of native', () => {
  // 70 trials leave the last group of lanes partly empty. CI has every case in the package's test of `doctor --full`.
  testWhere((i) => isSlow || i % 12 === 11).each(catalogueCases({ horizon: 45, trials: 70 }))(
    '$name',
    async ({ experiment }) => {
      const [wasm, native] = await Promise.all([
        simulate(experiment, { backend: 'wasm' }),
        simulate(experiment, { backend: 'native' }),
      ]);
      expect(wasm.policies).toEqual(native.policies);
    },
  );
});
