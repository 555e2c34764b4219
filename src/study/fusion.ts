// Policies that meet the same trials can share a kernel, which then simulates their environment once. The bits are the same.
import { spanOf } from '../bandit/scale.ts';
import { kernelFor, sizeUp } from '../compiler/kernel.ts';
import { mergePrograms } from '../compiler/passes/merging.ts';
import type { Backend, Job, JobResult } from '../runtime/backend.ts';
import { numbering } from '../tensor/graph.ts';
import { checkpointWidth, type Program } from '../tensor/program.ts';
import { costOf, type Span, type Unit, type Work } from './unit.ts';

/** Spans of the same trials that run as one job. */
export interface FusedGroup {
  readonly spans: readonly Span[];
  readonly program: Program;
  /** For each member, where its numbers stand among a checkpoint's. A fused group of one needs none. */
  readonly columns?: readonly (readonly number[])[];
}

/** More members would keep too much state for a CPU's registers. */
const MOST_MEMBERS = 4;

/** Below these costs, merging programs takes longer than it saves, and so does compiling the kernels of fused groups. */
const LEAST_COST = { span: 2 ** 29, all: 2 ** 34 };

/** A member must save at least this share of its own round. */
const LEAST_SAVING = 0.1;

function paysToJoin(members: readonly Program[]): boolean {
  const merged = (programs: readonly Program[]): Program => mergePrograms(programs).program;
  const [before, own, after] = [merged(members.slice(0, -1)), ...members.slice(-1), merged(members)].map(sizeUp);
  const saves = after.roundCost <= before.roundCost + (1 - LEAST_SAVING) * own.roundCost;
  return saves && after.looped <= Math.max(before.looped, own.looped);
}

/** Groups neighbouring spans wherever that pays. A GPU has too few registers for it. */
export function fuseSpans(spans: readonly Span[], workOf: (unit: Unit) => Work, { info }: Backend): FusedGroup[] {
  const counts = new Map<Unit, number>();
  for (const { unit } of spans) counts.set(unit, (counts.get(unit) ?? 0) + 1);
  const isWorthTrying = ['native', 'wasm'].includes(info.name) && costOf(spans) >= LEAST_COST.all;
  const mayShare = (span: Span): boolean =>
    !span.unit.blockTrials && counts.get(span.unit) === 1 && costOf([span]) >= LEAST_COST.span;
  const areInStep = (a: Span, b: Span): boolean =>
    a.from === b.from &&
    a.to === b.to &&
    a.unit.keptTrials === b.unit.keptTrials &&
    workOf(a.unit).rollout.environment === workOf(b.unit).rollout.environment;
  const programsOf = (group: readonly Span[]): Program[] => group.map(({ unit }) => workOf(unit).program);

  // A sweep has many fused groups of the same kernels, so each combination is judged once.
  const [kernelNumber, verdicts] = [numbering<string>(), new Map<string, boolean>()];
  function canJoin(group: readonly Span[], span: Span): boolean {
    if (group.length === MOST_MEMBERS || !mayShare(group[0]) || !mayShare(span) || !areInStep(group[0], span))
      return false;
    const members = programsOf([...group, span]);
    const key = members.map((program) => kernelNumber(kernelFor(program).source)).join();
    if (!verdicts.has(key)) verdicts.set(key, paysToJoin(members));
    return verdicts.get(key) === true;
  }

  const groups: Span[][] = [];
  for (const span of spans) {
    const last = groups.at(-1);
    if (isWorthTrying && last && canJoin(last, span)) last.push(span);
    else groups.push([span]);
  }
  return groups.map((group) => ({
    spans: group,
    ...(group.length > 1 ? mergePrograms(programsOf(group)) : { program: workOf(group[0].unit).program }),
  }));
}

/** One job that does a fused group's jobs, and a function that gives each its own result. */
export function asOneJob(
  { program, columns }: FusedGroup,
  jobs: readonly Job[],
): { job: Job; split(result: JobResult): JobResult[] } {
  if (!columns) return { job: jobs[0], split: (result) => [result] };
  const width = checkpointWidth(program);
  const keptSlots = jobs.map(({ keep }, member) => {
    const own = columns[member];
    return Array.from({ length: keep.slots }, (_, i) => keep.fromSlot + i).map(
      (slot) => Math.floor(slot / own.length) * width + own[slot % own.length],
    );
  });
  const [fromSlot, lastSlot] = spanOf(keptSlots.flat());
  const { trials } = jobs[0].keep;
  return {
    job: { ...jobs[0], program, keep: { fromSlot, slots: lastSlot + 1 - fromSlot, trials } },
    split: ({ sums, kept, checked }) =>
      keptSlots.map((slots, member) => {
        const own = new Float32Array(slots.length * trials);
        slots.forEach((slot, i) =>
          own.set(kept.subarray((slot - fromSlot) * trials, (slot + 1 - fromSlot) * trials), i * trials),
        );
        return { sums: sums.columns(width, columns[member]), kept: own, checked };
      }),
  };
}
