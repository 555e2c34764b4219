import { REMAINDER } from '../bandit/programs.ts';
import { total } from '../common/arrays.ts';
import { HostPolicyError } from '../common/errors.ts';
import { scalarCurves } from '../experiment/outline.ts';
import { type Block, PAIRED_TRIALS, SAMPLED_TRIALS } from '../experiment/tally.ts';
import { type Backend, type Job, type JobResult, type RunControl, stepsOf } from '../runtime/backend.ts';
import { checkpointWidth, curveShapes, type Program, slotCount } from '../tensor/program.ts';
import { explainFault } from './explain-fault.ts';
import { asOneJob, type FusedGroup } from './fusion.ts';
import { joinParts, type Part, type Retention } from './store.ts';
import { costOf, type Span, stepsIn, type Unit, type Work } from './unit.ts';

/** Where the two parts of the expected reward stand among a checkpoint's numbers. Scalar curves come first. */
function columnsOf({ curves }: Program): { remainder: number; rounded: number } {
  const [remainder, rounded] = [REMAINDER, 'expected-reward'].map((name) =>
    curves.findIndex((curve) => curve.name === name),
  );
  return { remainder, rounded };
}

const keepsCurves = ({ unit, from }: Span): boolean => from < (unit.keptTrials ?? 0);

/** A span of a batch, or the start or the rest of one. `end` is where the whole of it ends. */
type Piece = Span & { readonly end: number };

function jobFor({ program, key }: Work, piece: Piece, { everyTrial, pairedTrials }: Retention): Job {
  const { from, to, end } = piece;
  const job = { program, key, firstTrial: from, trials: to - from, lastBlockEnd: end };
  if (keepsCurves(piece)) return { ...job, keep: { fromSlot: 0, slots: slotCount(program), trials: to - from } };
  const wantsFinals = everyTrial || from < SAMPLED_TRIALS;
  const keptUpTo = everyTrial ? to : Math.min(to, Math.max(SAMPLED_TRIALS, pairedTrials));
  const keep = {
    fromSlot: slotCount(program) - checkpointWidth(program),
    slots: wantsFinals ? scalarCurves(curveShapes(program)).length : Math.max(...Object.values(columnsOf(program))) + 1,
    trials: Math.max(0, keptUpTo - from),
  };
  return { ...job, keep };
}

/** From [slot][trial] to [trial][slot], without each checkpoint's first number, which is the remainder. */
function wholeCurvesIn({ program, trials }: Job, { kept }: JobResult): Float32Array {
  const shown = checkpointWidth(program) - 1;
  const slots = shown * program.checkpoints.length;
  return new Float32Array(trials * slots).map((_, i) => {
    const slot = i % slots;
    return kept[(slot + Math.floor(slot / shown) + 1) * trials + Math.floor(i / slots)];
  });
}

function blockFrom({ program, firstTrial, keep }: Job, { sums, kept: all }: JobResult, retention: Retention): Block {
  const lastCheckpoint = slotCount(program) - checkpointWidth(program);
  const kept = all.subarray((lastCheckpoint - keep.fromSlot) * keep.trials);
  const column = (slot: number, upTo: number): Float32Array =>
    kept.subarray(slot * keep.trials, slot * keep.trials + Math.min(keep.trials, Math.max(0, upTo - firstTrial)));
  const columns = columnsOf(program);
  const [remainders, rounded] = [columns.remainder, columns.rounded].map((slot) => column(slot, PAIRED_TRIALS));
  const byTrial = new Float64Array(rounded);
  for (let trial = 0; trial < byTrial.length; trial++) byTrial[trial] += remainders[trial];
  const width = checkpointWidth(program);
  const shown = scalarCurves(curveShapes(program)).slice(1);
  return {
    firstTrial,
    sums: sums.columns(
      width,
      Array.from({ length: width - 1 }, (_, i) => i + 1),
    ),
    finals: shown.map((_, i) => column(i + 1, retention.everyTrial ? Infinity : SAMPLED_TRIALS).slice()),
    earned: { remainder: sums.totalOf(lastCheckpoint + columns.remainder), byTrial },
  };
}

/** How each unit is simulated. */
export interface Dispatch {
  readonly workOf: (unit: Unit) => Work;
  /** The fused group of each unit that is in one. Any other unit runs alone. */
  readonly fusedGroups?: ReadonlyMap<Unit, FusedGroup>;
}

/**
 * Simulates some spans together, and gives a part for each. A fused group's spans must stand side by side. Trials whose
 * whole curves are kept are a job apart from the rest, since a job keeps the same slots of all its trials.
 */
export async function runBatch(
  backend: Backend,
  batch: readonly Span[],
  dispatch: Dispatch,
  retention: Retention,
  control: RunControl,
): Promise<Part[]> {
  const wholes = batch.map((span): Piece => ({ ...span, end: span.to }));
  const heads = wholes.map((span) =>
    keepsCurves(span) ? { ...span, to: Math.min(span.to, span.unit.keptTrials ?? 0) } : span,
  );
  const tails = wholes.flatMap((span, i) => (heads[i].to < span.to ? [{ ...span, from: heads[i].to, place: i }] : []));
  const parts = await runPieces(backend, [...heads, ...tails], dispatch, retention, control);
  const rest = parts.splice(heads.length);
  tails.forEach(({ place }, i) => (parts[place] = joinParts(parts[place], rest[i])));
  return parts;
}

async function runPieces(
  backend: Backend,
  batch: readonly Piece[],
  { workOf, fusedGroups }: Dispatch,
  retention: Retention,
  control: RunControl,
): Promise<Part[]> {
  const started = performance.now();
  const jobs = batch.map((span) => jobFor(workOf(span.unit), span, retention));
  const shared: ReturnType<typeof asOneJob>[] = [];
  for (let done = 0; done < batch.length;) {
    const fused = fusedGroups?.get(batch[done].unit) ?? { spans: [batch[done]], program: jobs[done].program };
    shared.push(asOneJob(fused, jobs.slice(done, (done += fused.spans.length))));
  }
  // A backend counts a fused group's steps once.
  const members = stepsIn(batch) / total(shared.map(({ job }) => stepsOf(job)));
  const { signal, onSteps } = control;
  const joint = await backend
    .run(
      shared.map(({ job }) => job),
      { signal, onSteps: onSteps && ((steps) => onSteps(Math.floor(steps * members))) },
    )
    .catch((error: unknown) => {
      // A batch that has a host policy is all of one cell.
      const { context } = workOf(batch[0].unit);
      if (!(error instanceof HostPolicyError) || context === undefined) throw error;
      throw new HostPolicyError(`${context}: ${error.message}`, { cause: error.cause });
    });
  const results = joint.flatMap((result, i) => shared[i].split(result));
  const broken = results.findIndex(({ sums }) => !sums.finite);
  if (broken >= 0)
    throw await explainFault(backend, workOf(batch[broken].unit), jobs[broken], results[broken].sums, signal);
  const blocks = results.map((result, i) => blockFrom(jobs[i], result, retention));
  const secondsPerCost = (performance.now() - started) / 1000 / costOf(batch);
  return blocks.map((block, i) => ({
    ...block,
    wholeCurves: keepsCurves(batch[i]) ? wholeCurvesIn(jobs[i], results[i]) : undefined,
    backend: results[i].backend ?? backend.info,
    checked: results[i].checked,
    seconds: secondsPerCost * costOf([batch[i]]),
  }));
}
