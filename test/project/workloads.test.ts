import { describe } from '@jest/globals';
import { loadWorkload, WORKLOADS } from '../../scripts/workloads.ts';
import { simulate } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';

describe.each(WORKLOADS)(
  '$name reaches the regret of the independent implementations',
  ({ name, regret, regretSe }) => {
    testFirst(2).each([
      ['native', 8192],
      ['wasm', 2048],
      ['tfjs', 32],
    ] as const)('on %s', async (backend, trials) => {
      const result = await simulate({ ...loadWorkload(name), trials }, { backend });
      expectAgreement(final(result, 'dynamic-regret'), regret, regretSe);
    });
  },
);
