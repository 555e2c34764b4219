// The flags of each command.
import {
  BACKEND_FLAGS,
  EXPERIMENT_FLAGS,
  FOLDER_FLAGS,
  JSON_FLAG,
  OUTPUT_FLAGS,
  PLUGIN_FLAG,
  PRECISION_FLAG,
} from './flags.ts';

const PER_TRIAL_FLAG = {
  'per-trial': { type: 'boolean', group: 'Output:', describe: "Also write every trial's final values to trials.csv" },
} as const;

export const RUN_FLAGS = {
  ...EXPERIMENT_FLAGS,
  ...PRECISION_FLAG,
  ...BACKEND_FLAGS,
  baseline: { type: 'string', group: 'Output:', describe: 'The policy that paired differences are taken from' },
  bounds: { type: 'boolean', group: 'Output:', describe: "Set the papers' regret bounds beside the measured regret" },
  trace: {
    type: 'string',
    group: 'Output:',
    describe: 'Write this trial round by round, as CSV (to trace.csv under --out)',
  },
  ...FOLDER_FLAGS,
  ...PER_TRIAL_FLAG,
  ...OUTPUT_FLAGS,
} as const;

export const SWEEP_FLAGS = {
  vary: {
    type: 'string',
    array: true,
    group: 'Sweep:',
    describe: 'PATH=a,b,c, or a range such as PATH={linspace:{from:0,to:1,count:5}}',
  },
  'dry-run': { type: 'boolean', group: 'Sweep:', describe: 'Print the cells, the steps and an estimate of the time' },
  shard: { type: 'string', group: 'Sweep:', describe: 'I/N: do only share I of N, counted from 1; then use merge' },
  slurm: { type: 'string', group: 'Sweep:', describe: 'Submit N shards as a job array; options after -- go to sbatch' },
  ...EXPERIMENT_FLAGS,
  ...PRECISION_FLAG,
  ...BACKEND_FLAGS,
  ...FOLDER_FLAGS,
  ...PER_TRIAL_FLAG,
  ...OUTPUT_FLAGS,
} as const;

export const TUNE_FLAGS = {
  vary: SWEEP_FLAGS.vary,
  across: {
    type: 'string',
    group: 'Sweep:',
    describe: 'mean or worst: one setting for all the cells, by its regret over them',
  },
  ...EXPERIMENT_FLAGS,
  ...PRECISION_FLAG,
  ...BACKEND_FLAGS,
  ...FOLDER_FLAGS,
  ...PER_TRIAL_FLAG,
  ...OUTPUT_FLAGS,
} as const;

export const MERGE_FLAGS = {
  ...PLUGIN_FLAG,
  ...PER_TRIAL_FLAG,
  force: { ...FOLDER_FLAGS.force, describe: 'Replace files that driftarm did not write' },
  ...OUTPUT_FLAGS,
};

export const REPORT_FLAGS = {
  band: {
    type: 'string',
    group: 'Output:',
    describe: 'ci (95% confidence, the default), sd, iqr (with keepCurves) or none',
  },
  pgfplots: { type: 'boolean', group: 'Output:', describe: 'Also write each figure as pgfplots source' },
  size: { type: 'string', group: 'Output:', describe: "The figures' width: one-column (the default) or two-column" },
  policies: {
    type: 'string',
    array: true,
    group: 'Output:',
    describe: 'The labels to show, in order, separated by commas',
  },
  styles: {
    type: 'string',
    group: 'Output:',
    describe: "A YAML file that gives each label's colour, dash, marker and tex",
  },
  ...FOLDER_FLAGS,
  out: { ...FOLDER_FLAGS.out, describe: "The report's folder; by default that of the results, or FILE-report" },
  ...PLUGIN_FLAG,
  ...OUTPUT_FLAGS,
} as const;

const { plugin, env, trials, horizon, seed, set } = EXPERIMENT_FLAGS;

export const CLASSIFY_FLAGS = {
  ...{ plugin, env, horizon, seed, set },
  against: { type: 'string', group: 'Test:', describe: 'Another environment, to test for equivalence with' },
  method: { type: 'string', group: 'Test:', describe: 'auto (exact where possible), exact or monte-carlo' },
  rounds: {
    type: 'string',
    group: 'Test:',
    describe: 'Monte Carlo looks at rounds spread up to this one (the horizon), or at a list of them',
  },
  level: { type: 'string', group: 'Test:', describe: 'The chance of any false "no" from Monte Carlo; 0.01 by default' },
  trials: { ...trials, group: 'Test:', describe: 'Monte Carlo trials; 40,000 by default' },
  ...BACKEND_FLAGS,
  ...OUTPUT_FLAGS,
} as const;

export const REPRODUCE_FLAGS = {
  trials: { ...trials, describe: "Trials in each simulation, in place of the reproduction's own numbers" },
  seed,
  ...BACKEND_FLAGS,
  ...FOLDER_FLAGS,
  out: { ...FOLDER_FLAGS.out, describe: 'A folder for the report and its figures' },
  ...OUTPUT_FLAGS,
} as const;

export const DOCTOR_FLAGS = {
  full: {
    type: 'boolean',
    group: 'Checks:',
    describe: 'Also run the whole catalogue on the best backend, and compare with wasm',
  },
  ...BACKEND_FLAGS,
  ...JSON_FLAG,
} as const;
