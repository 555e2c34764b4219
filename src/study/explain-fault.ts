// A kernel only notes that some number went wrong. Running the trials again finds which, where and why.
import { faultFindingProgram } from '../bandit/programs.ts';
import { type Fault, FAULTS } from '../bandit/rollout.ts';
import { RunError } from '../common/errors.ts';
import type { Backend, Job } from '../runtime/backend.ts';
import { type ExactSums, isSummable } from '../statistics/exact-sums.ts';
import { checkpointWidth, columnNames, curveShapes, type Program, slotCount } from '../tensor/program.ts';
import type { Work } from './unit.ts';

const FAULT_WORDS: Record<Exclude<Fault, 'own'>, string> = {
  score: 'gave a score that is NaN',
  arm: 'chose an arm outside 0 to K - 1',
  mean: 'met a mean that is NaN or infinite',
  reward: 'met a reward that is NaN or infinite',
};

/** Each rerun reads the curve at this many rounds, to narrow down where it goes wrong. */
const PROBES = 32;

type Rerun = (changes: Partial<Job> & Pick<Job, 'keep'>) => Promise<Float32Array>;

/** The earliest fault in the rounds themselves, in the first trial that has one. */
async function faultInRounds(
  { rollout }: Work,
  { firstTrial, trials }: Job,
  rerun: Rerun,
): Promise<string | undefined> {
  const { program, reasons } = faultFindingProgram(rollout);
  const rounds = await rerun({ program, keep: { fromSlot: 0, slots: FAULTS.length, trials } });
  for (let trial = 0; trial < trials; trial++) {
    const [first] = FAULTS.map((fault, i) => ({ fault, round: rounds[i * trials + trial] }))
      .filter(({ round }) => round > 0)
      .sort((a, b) => a.round - b.round);
    if (!first) continue;
    const moment = `in trial ${firstTrial + trial + 1}, round ${first.round}`;
    if (first.fault === 'own') return `, ${moment}, ${reasons.join(' Or it ')}`;
    const orTwice = first.fault === 'arm' && rollout.environment.plays ? ', or one arm twice,' : '';
    return ` ${FAULT_WORDS[first.fault]}${orTwice} ${moment}.`;
  }
  return undefined;
}

/** The round at which a column of one trial goes wrong, given that it is right at `after` and wrong at `by`. */
async function firstBadRound(
  program: Program,
  column: number,
  trial: number,
  [after, by]: number[],
  rerun: Rerun,
): Promise<number> {
  if (by - after <= 1) return by;
  const step = Math.ceil((by - after) / PROBES);
  const checkpoints = Array.from({ length: Math.ceil((by - after) / step) }, (_, i) =>
    Math.min(by, after + step * (i + 1)),
  );
  const probing = { ...program, checkpoints };
  const keep = { fromSlot: 0, slots: slotCount(probing), trials: 1 };
  const values = await rerun({ program: probing, firstTrial: trial, trials: 1, keep });
  const at = checkpoints.findIndex((_, i) => !isSummable(values[i * checkpointWidth(program) + column]));
  return firstBadRound(program, column, trial, [checkpoints[at - 1] ?? after, checkpoints[at]], rerun);
}

async function faultInCurve(
  { owners }: Work,
  { program, firstTrial, trials }: Job,
  slot: number,
  rerun: Rerun,
): Promise<string> {
  const values = await rerun({ keep: { fromSlot: slot, slots: 1, trials } });
  const offset = values.findIndex((value) => !isSummable(value));
  const width = checkpointWidth(program);
  const [checkpoint, column] = [Math.floor(slot / width), slot % width];
  const between = [program.checkpoints[checkpoint - 1] ?? 0, program.checkpoints[checkpoint]];
  const round = await firstBadRound(program, column, firstTrial + offset, between, rerun);
  const [{ name, owner }] = curveShapes(program)
    .flatMap((curve) => columnNames([curve]).map((own) => ({ name: own, owner: owners[curve.name] })))
    .slice(column);
  const what = Number.isNaN(values[offset]) ? 'NaN' : 'infinite, or too large for float32,';
  const where = `in trial ${firstTrial + offset + 1}, round ${round}`;
  return owner
    ? `: the curve ${JSON.stringify(name)} of ${owner} is ${what} ${where}.`
    : `: the curve ${JSON.stringify(name)} is ${what} ${where}. Scale the rewards down.`;
}

/** The error for a job whose sums are not all finite. */
export async function explainFault(
  backend: Backend,
  work: Work,
  job: Job,
  sums: ExactSums,
  signal?: AbortSignal,
): Promise<RunError> {
  const rerun: Rerun = async (changes) => {
    const again = { ...job, ...changes };
    await backend.prepare([again.program], signal);
    return (await backend.run([again], { signal }))[0].kept;
  };
  const cause = (await faultInRounds(work, job, rerun)) ?? (await faultInCurve(work, job, sums.firstOverflow, rerun));
  const cell = work.context === undefined ? '' : `${work.context}: `;
  return new RunError(`${cell}Policy ${JSON.stringify(work.rollout.label)}${cause}`);
}
