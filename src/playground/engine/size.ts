import { total } from '../../common/arrays.ts';
import { grouped } from '../../report/numbers.ts';
import { type PlannedCell, unitFor } from '../../study/unit.ts';
import { slotCount } from '../../tensor/program.ts';
import type { Refusal } from '../protocol.ts';

/** In the units of `Unit.cost`: a few minutes of one core. */
const MOST_COST = 2e12;
/** Each point is summed up and sent again with every picture. */
const MOST_POINTS = 400_000;
/** Fewer trials than this are not worth offering. */
const FEWEST_TRIALS = 10;
/** The cost of adding one point of one trial to the sums. */
const POINT_COST = 50;

export const trialCost = ({ plan }: PlannedCell): number =>
  total(plan.policies.map((policy) => unitFor('', policy).cost + POINT_COST * slotCount(policy.program)));

/** Why a run is too large for a browser, if it is. That does not depend on the visitor's machine. */
export function refusalOf(cell: PlannedCell): Refusal | undefined {
  const { policies, outline } = cell.plan;
  const points = total(policies.map(({ program }) => slotCount(program)));
  if (points > MOST_POINTS)
    return {
      reason: `Its curves have ${grouped(points)} points, and this page holds ${grouped(MOST_POINTS)}.`,
      field: 'checkpoints',
    };
  const { trials, horizon } = outline.experiment;
  const fitting = MOST_COST / trialCost(cell);
  if (Math.max(trials, FEWEST_TRIALS) <= fitting) return undefined;
  const steps = grouped(trials * horizon * policies.length);
  const reason = `Its ${steps} steps would keep this page busy for too long.`;
  if (fitting < FEWEST_TRIALS) return { reason, field: 'horizon' };
  const power = 10 ** Math.floor(Math.log10(fitting));
  const offered = Math.floor(fitting / power) * power;
  return { reason: `${reason} It can run ${grouped(offered)} trials.`, field: 'trials', trials: offered };
}
