export const PLUGIN_FLAG = {
  plugin: {
    type: 'string',
    array: true,
    group: 'Experiment:',
    describe: 'A .ts or .js file of your own policies and environments',
  },
} as const;

export const EXPERIMENT_FLAGS = {
  ...PLUGIN_FLAG,
  env: { type: 'string', group: 'Experiment:', describe: 'The environment, as type or type:key=value,key=value' },
  policy: {
    type: 'string',
    array: true,
    group: 'Experiment:',
    describe: "A policy, written like --env; adds to the file's",
  },
  trials: { type: 'string', group: 'Experiment:', describe: 'The number of trials, such as 1e5' },
  horizon: { type: 'string', group: 'Experiment:', describe: 'The rounds in each trial' },
  seed: { type: 'string', group: 'Experiment:', describe: 'A number or text' },
  regret: { type: 'string', array: true, group: 'Experiment:', describe: 'Regret notions, separated by commas' },
  minimize: { type: 'string', group: 'Experiment:', describe: 'Rank by the least final value of this curve' },
  maximize: { type: 'string', group: 'Experiment:', describe: 'Rank by the greatest final value of this curve' },
  set: { type: 'string', array: true, group: 'Experiment:', describe: 'PATH=VALUE, such as policies.ucb.alpha=1' },
} as const;

export const PRECISION_FLAG = {
  precision: {
    type: 'string',
    group: 'Experiment:',
    describe: 'Add trials, up to --trials, until every final regret is known to ± this (95%)',
  },
} as const;

export const BACKEND_FLAGS = {
  backend: { type: 'string', group: 'Backend:', describe: 'auto (the default), cuda, native, wasm or tfjs' },
  'require-gpu': { type: 'boolean', group: 'Backend:', describe: 'Fail rather than run on a CPU' },
  devices: { type: 'string', group: 'Backend:', describe: 'The GPUs for cuda, such as 0,2; all by default' },
  threads: { type: 'string', group: 'Backend:', describe: 'CPU threads for native; all cores by default' },
} as const;

export const JSON_FLAG = {
  json: { type: 'boolean', group: 'Output:', describe: 'Print one JSON document and nothing else' },
} as const;

export const OUTPUT_FLAGS = {
  ...JSON_FLAG,
  quiet: { type: 'boolean', group: 'Output:', describe: 'No progress and no notices' },
} as const;

export const FOLDER_FLAGS = {
  out: { type: 'string', group: 'Output:', describe: 'A folder for the results; the same command resumes there' },
  force: { type: 'boolean', group: 'Output:', describe: "Replace a different experiment's results in that folder" },
} as const;
