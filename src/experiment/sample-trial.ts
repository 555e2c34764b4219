import type { Environment } from '../bandit/environment.ts';
import type { Metric } from '../bandit/metric.ts';
import { latestRound } from '../bandit/programs.ts';
import { traceRounds } from '../bandit/rollout.ts';
import { filled } from '../common/arrays.ts';
import { type Backend, wholeTrial } from '../runtime/backend.ts';
import { Tensor, axis, iota, zeros } from '../tensor/index.ts';
import { inputsOf } from '../tensor/input.ts';
import { ProgramBuilder, checkpointWidth } from '../tensor/program.ts';
import type { Plan } from './plan.ts';
import { checkpointRounds } from './schema.ts';

/** More lines than this cannot be told apart. */
export const MOST_ARMS_SHOWN = 8;
const MOST_ROUNDS_SHOWN = 1000;

/** [arm][position in `rounds`] */
type ByArm = number[][];

/** The first few arms in one trial, as one policy met them. */
export interface SampleTrial {
  readonly policy: string;
  /** From 1. Absent from 0.1.0, where it is 1. */
  readonly trial?: number;
  readonly arms: number;
  readonly rounds: number[];
  /** Empty for a log. */
  readonly means: ByArm;
  /** These count the rounds so far. */
  readonly pulls?: ByArm;
  readonly absences?: ByArm;
  readonly restarts?: ByArm;
  /** Under a delay: the rounds whose feedback has come. */
  readonly learnt?: number[];
  /** With `trace`: that trial under each policy. */
  readonly traced?: SampleTrial[];
}

function tallies({ arms, plays }: Environment): Metric<Record<'pulls' | 'absences' | 'restarts', Tensor>> {
  return {
    init: () => ({ pulls: zeros(arms), absences: zeros(arms), restarts: zeros(arms) }),
    update({ pulls, absences, restarts }, { arm, isPulled, observation, events }) {
      const hits = iota(arms)
        .equal(arm)
        .and(isPulled ?? true);
      return {
        pulls: pulls.add(plays ? hits.sum(plays) : hits.toFloat()),
        absences: absences.add(observation?.available?.not().toFloat() ?? 0),
        restarts: restarts.add(events.restarted?.toFloat() ?? 0),
      };
    },
  };
}

/** The first policy that is not a host policy, or -1. One trial of a host policy would cost a whole block. */
export const cheapestToSample = ({ policies }: Plan): number =>
  policies.findIndex(({ program }) => inputsOf(program).length === 0);

export async function sampleTrial(
  plan: Plan,
  backend: Backend,
  signal?: AbortSignal,
  { policy = 0, trial = 1 } = {},
): Promise<SampleTrial> {
  const { rollout } = plan.policies[policy];
  const { environment } = rollout;
  const arms = environment.arms.size;
  const shown = axis('arms shown', Math.min(arms, MOST_ARMS_SHOWN));
  const rounds = [...new Set([1, ...checkpointRounds({ ...plan.outline.experiment, checkpoints: MOST_ROUNDS_SHOWN })])];
  const builder = new ProgramBuilder();
  const { latest, counts } = traceRounds(rollout, builder, {
    latest: latestRound(environment),
    counts: tallies(environment),
  }).metrics;
  const byArm = [latest.mean ?? zeros(environment.arms), counts.pulls, counts.absences, counts.restarts];
  const curves = [...byArm.map((values) => values.at(iota(shown))), latest.learnt ?? zeros()];
  const program = builder.finish(
    curves.map((curve, i): [string, Tensor] => [`curve ${i}`, curve]),
    rounds,
  );
  await backend.prepare([program], signal);
  const job = wholeTrial(program, plan.key, trial - 1, plan.outline.experiment.trials);
  const [{ kept }] = await backend.run([job], { signal });
  const width = checkpointWidth(program);
  const column = (position: number): number[] => rounds.map((_, at) => kept[at * width + position]);
  const [means, pulls, absences, restarts] = byArm.map((_, i) =>
    filled(shown.size, (arm) => column(i * shown.size + arm)),
  );
  const ifAny = (counted: ByArm): ByArm | undefined => (counted.some((own) => own.at(-1)) ? counted : undefined);
  return {
    ...{ policy: rollout.label, trial, arms, rounds, means: latest.mean ? means : [], pulls },
    ...{ absences: ifAny(absences), restarts: ifAny(restarts), learnt: latest.learnt && column(width - 1) },
  };
}
