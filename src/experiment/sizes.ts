import { InputError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { describeAxes, elementCount } from '../tensor/axis.ts';
import { checkpointWidth, type Program } from '../tensor/program.ts';

const counted = (count: number): string => count.toLocaleString('en-US');

/** The numbers at a checkpoint, without the hidden remainder of the expected reward. */
const shownWidth = (program: Program): number => checkpointWidth(program) - 1;
const pointsOf = (program: Program): number => shownWidth(program) * program.checkpoints.length;

function requireFewEnoughPoints(program: Program): void {
  if (pointsOf(program) <= LIMITS.curvePoints) return;
  const width = shownWidth(program);
  throw new InputError(
    `checkpoints: ${program.checkpoints.length} checkpoints of ${width} curves are more than ${LIMITS.curvePoints} points. ` +
      `Lower checkpoints to ${Math.floor(LIMITS.curvePoints / width)}, or ask for fewer curves.`,
  );
}

function requireSmallEnoughState(label: string, { scans }: Program): void {
  const shapes = scans.flatMap(({ carries }) => carries.map(({ variable }) => variable.axes));
  const values = shapes.reduce((total, axes) => total + elementCount(axes), 0);
  if (values <= LIMITS.stateValues) return;
  const largest = shapes.reduce((a, b) => (elementCount(b) > elementCount(a) ? b : a));
  throw new InputError(
    `Policy ${JSON.stringify(label)} would keep ${counted(values)} numbers for each trial, and at most ${counted(LIMITS.stateValues)} are allowed. ` +
      `The largest part is ${describeAxes(largest)}. Lower the arms, the window or the horizon.`,
  );
}

/** Refuses, before anything is compiled, programs whose state or curves are past the limits. */
export function requireWithinLimits(
  policies: readonly { spec: { label: string }; program: Program }[],
  keptTrials: number,
): void {
  for (const { spec, program } of policies) {
    requireFewEnoughPoints(program);
    requireSmallEnoughState(spec.label, program);
  }
  const points = policies.reduce((total, { program }) => total + pointsOf(program), 0);
  if (keptTrials * points > LIMITS.keptValues)
    throw new InputError(
      `keepCurves: ${counted(keptTrials)} trials of ${counted(points)} points are more than ${counted(LIMITS.keptValues)} numbers. Lower it to ${Math.floor(LIMITS.keptValues / points)}, or lower checkpoints.`,
    );
  if (points <= LIMITS.resultPoints) return;
  const fitting = Math.floor((policies[0].program.checkpoints.length * LIMITS.resultPoints) / points);
  throw new InputError(
    `checkpoints: the curves of all policies would have ${counted(points)} points, and at most ${counted(LIMITS.resultPoints)} are allowed. ` +
      (fitting > 0
        ? `Lower checkpoints to ${fitting}, or run fewer policies.`
        : 'Run fewer policies, or ask for fewer curves.'),
  );
}
