// The law of units: with no parameter given, another unit or origin of real rewards scales the regret and does nothing else.
import { describe, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { filled } from '../../src/common/arrays.ts';
import {
  armsAxis,
  asEnvironment,
  defineEnvironment,
  type Experiment,
  gaussianRewards,
  InputError,
  real,
  type Result,
  simulate,
  type Spec,
  table,
  z,
} from '../../src/index.ts';
import { temporaryFolders } from '../support/cli.ts';
import { final, suitedTo } from '../support/experiments.ts';
import { isExempt, POLICY_TYPES } from '../support/laws.ts';
import { expectAgreement } from '../support/statistics.ts';
import { isSampled, testWhere } from '../support/tiers.ts';

const directory = temporaryFolders()();

/** A reward r becomes `origin + unit r`. The last puts data inside [0, 1], where it must not pass for probabilities. */
type Units = { unit: number; origin: number };
const AS_GIVEN = { unit: 1, origin: 0 };
const OTHER_UNITS: Units[] = [
  { unit: 100, origin: 0 },
  { unit: 0.01, origin: 0 },
  { unit: 1, origin: 100 },
  { unit: 0.01, origin: 0.5 },
];

const [MEANS, NOISE, HORIZON] = [[0.1, 0.5, 0.9], 0.5, 1200];
const inUnits = (values: number[], { unit, origin }: Units): number[] => values.map((value) => origin + unit * value);

const random = seedrandom('units');
const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const REWARDS = filled(3 * HORIZON, () => MEANS.map((mean) => mean + NOISE * normal()));
const LOGGED = REWARDS.map(() => Math.floor(3 * random()));

function written(name: string, units: Units, lines: string[]): string {
  const file = `${name} ${units.unit} ${units.origin}.csv`;
  writeFileSync(join(directory, file), lines.join('\n'));
  return file;
}

/** It says nothing of its scale, which is then measured. */
const silent = defineEnvironment({
  type: 'silent',
  summary: '',
  params: z.object({ means: z.array(real), noiseSd: real }),
  create({ means, noiseSd }) {
    const arms = armsAxis(means.length);
    const { rewards, reward } = gaussianRewards(arms, noiseSd);
    return asEnvironment({
      arms,
      rewards,
      reward,
      changes: 0,
      init: () => undefined,
      means: () => table([arms], means),
    });
  },
});

const SOURCES: Record<string, (units: Units) => Spec> = {
  'normal arms': (units) => ({ type: 'gaussian', means: inUnits(MEANS, units), noiseSd: units.unit * NOISE }),
  'a table': (units) => ({
    type: 'table',
    values: 'rewards',
    header: true,
    file: written('table', units, ['A,B,C', ...REWARDS.map((row) => inUnits(row, units).join())]),
  }),
  'a log': (units) => ({
    ...{ type: 'log', arm: 'arm', reward: 'reward' },
    file: written('log', units, [
      'arm,reward',
      ...LOGGED.map((arm, i) => `${'ABC'[arm]},${inUnits(REWARDS[i], units)[arm]}`),
    ]),
  }),
  'arms that change': (units) => ({
    type: 'piecewise',
    noiseSd: units.unit * NOISE,
    segments: [{ share: 0.5, means: inUnits(MEANS, units) }, { means: inUnits([0.1, 1.3, 0.1], units) }],
  }),
  'arms that wander': (units) => ({
    ...{ type: 'ar1', gamma: 0.999, means: inUnits(MEANS, units) },
    ...{ sd: units.unit * 0.2, noiseSd: units.unit * NOISE },
  }),
  'a plugin': (units) => ({ type: 'silent', means: inUnits(MEANS, units), noiseSd: units.unit * NOISE }),
};

/** The regret, or on a log the shortfall of the reward rate, in the first units. */
function lossIn(result: Result, { unit, origin }: Units, policy = 0) {
  const { rate } = result.policies[policy].final;
  if (rate) return { mean: Math.max(...MEANS) - (rate.mean - origin) / unit, se: rate.se / unit };
  const { mean, se } = final(result, 'dynamic-regret', policy);
  return { mean: mean / unit, se: se / unit };
}

/** These need a probability model, true means, or segments. */
const NEEDS_MORE = /^(posterior-|predictive-|bayes-optimal|per-segment|oracle-restart|discrepancy-ucb)/;

describe.each(Object.entries(SOURCES))('on %s', (source, environmentIn) => {
  const environments = [AS_GIVEN, ...OTHER_UNITS].map(environmentIn);
  const isWanted = (i: number): boolean => source === 'normal arms' || isSampled(`${source} ${i}`, 1 / 3);

  testWhere(isWanted).each(POLICY_TYPES)('%s keeps it', async (type) => {
    const run = (environment: Spec): Promise<Result> => {
      const experiment: Experiment = {
        environment: source === 'a log' ? environment : suitedTo({ type }, environment),
        policies: [{ type, label: 'own' }, 'uniform'],
        ...{ horizon: source === 'a log' ? 3 * HORIZON : HORIZON, trials: 32, checkpoints: 1 },
      };
      return simulate(experiment, { directory, plugins: [silent] });
    };
    const first = await run(environments[0]).catch((error: unknown) => {
      if (error instanceof InputError && NEEDS_MORE.test(type)) return undefined;
      throw error;
    });
    if (!first) return;
    const loss = lossIn(first, AS_GIVEN);
    if (!isExempt(type, 'learning') && !source.startsWith('arms that'))
      expect(loss.mean).toBeLessThan(lossIn(first, AS_GIVEN, 1).mean);
    for (const [i, units] of OTHER_UNITS.entries()) {
      const result = await run(environments[i + 1]);
      // The slack is for float32's rounding of rewards near 100, where a policy makes no random choice.
      expectAgreement(lossIn(result, units), loss.mean, loss.se, 1e-3 * loss.mean);
      expect(result.notices.filter((notice) => notice.startsWith('own '))).toEqual([]);
    }
  });
});

describe('on normal arms with means of 10, 12 and 11', () => {
  const environment = { type: 'gaussian', means: [10, 12, 11] };

  test.each(POLICY_TYPES.filter((type) => !isExempt(type, 'learning') && type !== 'bayes-optimal'))(
    '%s clearly beats uniform play, whose regret is 1 a round',
    async (type) => {
      const experiment = { environment: suitedTo({ type }, environment), policies: [type], horizon: 2000, trials: 32 };
      const { mean, se } = final(await simulate(experiment), 'dynamic-regret');
      expect(mean + 4 * se).toBeLessThan(0.8 * 2000);
    },
  );
});
