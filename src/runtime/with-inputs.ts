import { inputsOf } from '../tensor/input.ts';
import type { Program } from '../tensor/program.ts';
import { type Backend, type JobResult, stepsOf } from './backend.ts';
import { runInLockstep } from './lockstep.ts';

const hasInputs = (program: Program): boolean => inputsOf(program).length > 0;

/**
 * A backend that also runs programs with inputs. One that cannot hold trials between rounds leaves those to `openCpu`'s: a
 * GPU would spend each round waiting for two copies and a launch.
 */
export function withInputs(backend: Backend, openCpu = () => Promise.resolve(backend)): Backend {
  let opening: Promise<Backend> | undefined;
  const holder = (): Promise<Backend> => (opening ??= backend.hold ? Promise.resolve(backend) : openCpu());
  // These are getters, since `auto` may change to another backend in the middle of a run.
  return {
    get info() {
      return backend.info;
    },
    get blockTrials() {
      return backend.blockTrials;
    },
    get notices() {
      return backend.notices;
    },
    details: backend.details,
    async prepare(programs, signal, trials) {
      const [stopping, closed] = [programs.filter(hasInputs), programs.filter((one) => !hasInputs(one))];
      if (closed.length > 0) await backend.prepare(closed, signal, trials);
      if (stopping.length > 0) await (await holder()).prepare(stopping, signal);
    },
    async run(jobs, control = {}) {
      const stopping = jobs.filter(({ program }) => hasInputs(program));
      if (stopping.length === 0) return backend.run(jobs, control);
      const { hold, info } = await holder();
      if (!hold) throw new Error(`${info.name} cannot hold trials`);
      // The host's code goes first, as it is the likelier to fail.
      const answered = await runInLockstep(hold, stopping, control);
      const stepsDone = stopping.reduce((steps, job) => steps + stepsOf(job), 0);
      const onSteps = control.onSteps && ((steps: number) => control.onSteps?.(stepsDone + steps));
      const closed = jobs.filter(({ program }) => !hasInputs(program));
      const rest = closed.length > 0 ? await backend.run(closed, { ...control, onSteps }) : [];
      const results = new Map<object, JobResult>([
        ...stopping.map((job, i) => [job, { ...answered[i], backend: info }] as const),
        ...closed.map((job, i) => [job, rest[i]] as const),
      ]);
      return jobs.map((job) => results.get(job) as JobResult);
    },
  };
}
