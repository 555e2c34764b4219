import { beforeAll, expect } from '@jest/globals';
import { simulate } from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { temporaryFolders } from '../support/cli.ts';
import { PTX_ONLY, type StandIn, standIn } from '../support/stand-in.ts';
import { isSampled, SAMPLE_SEED, testWhere } from '../support/tiers.ts';
import { describeWithNvrtc } from '../support/toolchains.ts';

const newFolder = temporaryFolders();

/** Each device gets some blocks, and the last is mostly padding. 70 trials take the kernel for few, and 262 the usual one. */
const CASES = [70, 262].flatMap((trials) => catalogueCases({ horizon: 45, trials }));
const SAMPLED_SHARE = 1 / 8;

const isWanted = (i: number): boolean => /^(rounds|sizes) /.test(CASES[i].name) || isSampled(i, SAMPLED_SHARE);

describeWithNvrtc(
  `cuda, through the stand-in driver, gives the bits of wasm (DRIFTARM_SAMPLE_SEED=${SAMPLE_SEED})`,
  () => {
    let driver: StandIn;
    beforeAll(async () => {
      driver = await standIn(newFolder(), { ...PTX_ONLY, devices: 2, multiprocessors: 1 });
    });

    testWhere(isWanted).each(CASES)('$name, $experiment.trials trials', async ({ experiment }) => {
      const before = [0, 1].map((device) => driver.get(`launches${device}`));
      const cuda = await driver.use(() => simulate(experiment, { backend: 'cuda' }));
      expect(cuda.policies).toEqual((await simulate(experiment, { backend: 'wasm' })).policies);
      before.forEach((launches, device) => expect(driver.get(`launches${device}`)).toBeGreaterThan(launches));
    });
  },
);
