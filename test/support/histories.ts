// The pulls and rewards of some trials, so that a float64 twin can follow them and judge each choice.
import type { Metric } from '../../src/bandit/metric.ts';
import { type Rollout, traceRounds } from '../../src/bandit/rollout.ts';
import { filled } from '../../src/common/arrays.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { planExperiment } from '../../src/experiment/plan.ts';
import { checkExperiment, type Experiment } from '../../src/experiment/schema.ts';
import { type State, type Tensor, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { runProgram } from './programs.ts';

export const planOf = (experiment: Experiment) =>
  planExperiment(checkExperiment(experiment, BUILT_IN), BUILT_IN).policies[0];

export interface History {
  /** The rounds before the first that is listed. */
  readonly skipped: number;
  readonly arms: number[];
  /** 0 or 1. */
  readonly rewards: number[];
}

type Tally = Record<'latest' | 'pulls' | 'wins', Tensor>;

const tally = ({ environment: { arms } }: Rollout): Metric<Tally> => ({
  init: () => ({ latest: zeros(), pulls: zeros(arms), wins: zeros(arms) }),
  update: ({ pulls, wins }, { arm, reward }) => ({
    latest: arm.mul(2).add(reward),
    pulls: pulls.addAt(arm, 1),
    wins: wins.addAt(arm, reward),
  }),
});

/** Some values at some rounds, as [trial][slot]. */
export async function recorded(
  experiment: Experiment,
  rounds: number[],
  read: (tally: Tally, policy: State) => Tensor[],
): Promise<number[][]> {
  const [{ rollout }, builder] = [planOf(experiment), new ProgramBuilder()];
  const last = traceRounds({ ...rollout, horizon: rounds[rounds.length - 1] }, builder, { tally: tally(rollout) });
  const curves = read(last.metrics.tally, last.policy).map((value, i): [string, Tensor] => [`value ${i}`, value]);
  const slots = await runProgram('native', builder.finish(curves, rounds), experiment.trials);
  return filled(slots[0].length, (trial) => slots.map((values) => values[trial]));
}

/** Each trial's last `rounds` rounds. */
export async function historiesOf(experiment: Experiment & { horizon: number }, rounds: number): Promise<History[]> {
  const skipped = experiment.horizon - rounds;
  const trials = await recorded(
    experiment,
    filled(rounds, (i) => skipped + i + 1),
    ({ latest }) => [latest],
  );
  return trials.map((codes) => ({
    skipped,
    arms: codes.map((code) => code >> 1),
    rewards: codes.map((code) => code & 1),
  }));
}
