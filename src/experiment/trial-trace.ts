import { trialTraceProgram } from '../bandit/programs.ts';
import { LIMITS } from '../common/limits.ts';
import { ParamError, showValue } from '../params/validate.ts';
import { type Backend, wholeTrial } from '../runtime/backend.ts';
import { columnNames, type Program } from '../tensor/program.ts';
import type { Plan } from './plan.ts';

/** One trial of one policy, round by round. */
export interface Replay {
  readonly label: string;
  readonly arms: number;
  /** By column, one value a round. The means are those of the round; the policy's state is that after learning. */
  readonly columns: Readonly<Record<string, Float32Array>>;
}

/** State with several axes names each, as in `state.w.arms-2.features-1`, since their order cannot be guessed. */
function traceColumns({ name, value: { axes } }: Program['curves'][number]): string[] {
  if (!name.startsWith('state') || axes.length < 2) return columnNames([{ name, shape: axes.map(({ size }) => size) }]);
  return axes.reduce(
    (names, axis) => columnNames(names.map((outer) => ({ name: `${outer}.${axis.name}`, shape: [axis.size] }))),
    [name],
  );
}

/** Traces one trial (from 1) of every policy. One too large to hold stops early. */
export async function traceTrial(
  plan: Plan,
  trial: unknown,
  backend: Backend,
  { signal, onNotice }: { signal?: AbortSignal; onNotice?: (notice: string) => void } = {},
): Promise<Replay[]> {
  const { trials, horizon } = plan.outline.experiment;
  if (typeof trial !== 'number' || !Number.isInteger(trial) || trial < 1 || trial > trials) {
    throw new ParamError('trace', `got ${showValue(trial)}, but it must be a trial's number, from 1 to ${trials}.`);
  }
  const programs = plan.policies.map(({ rollout }) => trialTraceProgram(rollout, LIMITS.traceValues));
  await backend.prepare(programs, signal);
  const jobs = programs.map((program) => wholeTrial(program, plan.key, trial - 1, trials));
  return (await backend.run(jobs, { signal })).map(({ kept }, i) => {
    const { label } = plan.policies[i].spec;
    const rounds = programs[i].checkpoints.length;
    if (rounds < horizon) onNotice?.(`The trace of ${label} stops after ${rounds} rounds, which is all that fits.`);
    const names = programs[i].curves.flatMap(traceColumns);
    const column = (position: number) =>
      Float32Array.from(programs[i].checkpoints, (_, round) => kept[round * names.length + position]);
    return {
      label,
      arms: plan.policies[i].rollout.environment.arms.size,
      columns: Object.fromEntries(names.map((name, position) => [name, column(position)])),
    };
  });
}
