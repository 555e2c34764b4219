import yargs from 'yargs';
import { benchBaselines } from './bench/baselines.ts';
import { benchBrowser } from './bench/browser.ts';
import { benchData } from './bench/data.ts';
import { benchDefaults } from './bench/defaults.ts';
import { benchEveryday } from './bench/everyday.ts';
import { benchHostPolicies } from './bench/host-policies.ts';
import { benchManyArms } from './bench/many-arms.ts';
import { benchPolicies } from './bench/policies.ts';
import { racesAgainst } from './bench/race.ts';
import { benchRounds } from './bench/rounds.ts';
import { benchSass } from './bench/sass.ts';
import { benchScaling } from './bench/scaling.ts';
import { benchSpotCheck } from './bench/spot-check.ts';
import { benchWasm } from './bench/wasm.ts';
import { benchWorkloads } from './bench/workloads.ts';

const SECTIONS = {
  workloads: benchWorkloads,
  everyday: benchEveryday,
  'many-arms': benchManyArms,
  wasm: benchWasm,
  browser: benchBrowser,
  baselines: benchBaselines,
  defaults: benchDefaults,
  scaling: benchScaling,
  policies: benchPolicies,
  rounds: benchRounds,
  data: benchData,
  'host-policies': benchHostPolicies,
  sass: benchSass,
  'spot-check': benchSpotCheck,
};
const names = Object.keys(SECTIONS) as (keyof typeof SECTIONS)[];
const RACES = ['workloads', 'everyday', 'many-arms', 'policies'] as const;

const { only, against, ...options } = yargs(process.argv.slice(2))
  .option('only', { type: 'array', choices: names, describe: 'The tables to measure; by default all' })
  .option('against', { type: 'string', describe: `A commit to race, in the tables ${RACES.join(', ')}` })
  .option('python', {
    type: 'string',
    default: process.env.DRIFTARM_PYTHON,
    describe: 'A Python that has NumPy, pandas, JAX and Numba',
  })
  .option('repeat', { type: 'number', default: 3, describe: 'Each speed is the best of this many runs' })
  .check(({ only = [], against }) => {
    const others = against === undefined ? [] : only.filter((name) => !RACES.some((race) => race === name));
    return others.length === 0 || `--against races ${RACES.join(', ')}, not ${others.join(', ')}.`;
  })
  .strict()
  .parseSync();

if (against === undefined) for (const name of only ?? names) await SECTIONS[name](options);
else {
  const races = await racesAgainst(against, options.repeat);
  for (const name of RACES) if (only?.includes(name) ?? true) await races[name]();
}
console.log(process.exitCode ? '\nFAILED' : '\nAll regrets compared agree within 4 combined standard errors.');
