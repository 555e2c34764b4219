import { asMetric } from '../../src/bandit/metric.ts';
import { latestRound } from '../../src/bandit/programs.ts';
import { traceRounds } from '../../src/bandit/rollout.ts';
import { BUILT_IN, type Catalogue, named } from '../../src/experiment/catalogue.ts';
import { type Plan, planExperiment } from '../../src/experiment/plan.ts';
import { checkExperiment, type Experiment, type Horizon } from '../../src/experiment/schema.ts';
import { traceTrial } from '../../src/experiment/trial-trace.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { accumulate, mapState, runningSum, type Tensor } from '../../src/tensor/index.ts';
import { columnNames, curveShapes, ProgramBuilder } from '../../src/tensor/program.ts';
import { runProgram } from './programs.ts';

/** Checks and traces an experiment, and compiles nothing. */
export const planned = (experiment: Experiment<Horizon>, catalogue: Catalogue = BUILT_IN): Plan =>
  planExperiment(checkExperiment(experiment, catalogue, filesIn()), catalogue, { files: filesIn() });

export type Columns = Readonly<Record<string, Float32Array>>;

/** The first policy's trial, round by round. */
export async function traced(experiment: Experiment, trial = 1, catalogue = BUILT_IN): Promise<Columns> {
  const [{ columns }] = await traceTrial(
    planned(experiment, catalogue),
    trial,
    await chooseBackend({ backend: 'wasm' }),
  );
  return columns;
}

/** The first policy's rollout after some rounds, as a column of trials for each number. */
export async function stateAfter(
  experiment: Experiment,
  { rounds = experiment.horizon ?? 1, catalogue = BUILT_IN } = {},
): Promise<Columns> {
  const [{ rollout }] = planned(experiment, catalogue).policies;
  const builder = new ProgramBuilder();
  const { arms } = rollout.environment;
  const { policy, environment, metrics } = traceRounds({ ...rollout, horizon: rounds }, builder, {
    pulls: named(BUILT_IN.metrics, 'pulls').create({ ...rollout, arms }),
    reward: asMetric({ init: () => runningSum(), update: (sum, { reward }) => accumulate(sum, reward) }),
    latest: latestRound(rollout.environment),
  });
  const leaves: Record<string, Tensor> = {};
  mapState({ policy, environment, ...metrics }, (leaf, path) =>
    leaf.axes.some(({ resizable }) => resizable) ? leaf : (leaves[path] = leaf),
  );
  const program = builder.finish(leaves, [rounds]);
  const values = await runProgram(
    rounds * (experiment.trials ?? 1) > 1e6 ? 'native' : 'wasm',
    program,
    experiment.trials ?? 1,
  );
  return Object.fromEntries(columnNames(curveShapes(program)).map((name, i) => [name, values[i]]));
}
