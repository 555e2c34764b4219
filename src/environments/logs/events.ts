// A log as replay needs it: one entry for each event, with the chance that a match is kept.
import { LIMITS } from '../../common/limits.ts';
import { ParamError } from '../../params/validate.ts';
import { contextCodes, MOST_CONTEXTS } from './cells.ts';
import { requireNarrowContext } from './columns.ts';
import { estimatedPropensities, givenPropensities, livesOf } from './propensities.ts';
import { logRewardFacts, timeStarts } from './reward-facts.ts';
import { crossed, eventCount, type LogRows, rowsAt } from './rows.ts';
import { percent } from './summary.ts';
import { weighted } from './weights.ts';

/** A row for each event. A row's successes come first, and each trial shuffles them. */
function expanded(rows: LogRows): LogRows {
  const { counts } = rows;
  const size = eventCount(rows);
  if (size > LIMITS.horizon)
    throw new ParamError(
      'file',
      `the log has more than ${LIMITS.horizon} events, which is the limit for replay. Take a share of it, or use method: worlds, with a context of few distinct rows or none.`,
    );
  if (!counts) return rows;
  requireNarrowContext(rows.context.length, size);
  const [sources, rewards] = [new Int32Array(size), new Float32Array(size)];
  let event = 0;
  counts.forEach((count, row) => {
    rewards.fill(1, event, event + rows.rewards[row]);
    sources.fill(row, event, (event += count));
  });
  const times = rows.times ?? rows.arms.map((_, row) => row);
  return { ...rowsAt({ ...rows, times, counts: undefined }, sources), rewards };
}

/** Whether some arm's contexts lie further from the others' than chance allows, in any column's values or their squares. */
function contextPredictsArm({ arms, armNames, context }: LogRows, weights: Float32Array, pairs: Int32Array): boolean {
  return context.some((column) => {
    const centre = column.reduce((sum, value) => sum + value, 0) / column.length;
    return [1, 2].some((power) => {
      const values = Float64Array.from(column, (value) => (value - centre) ** power);
      const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
      const [sums, squares] = [new Float64Array(armNames.length), new Float64Array(armNames.length)];
      values.forEach((value, event) => {
        sums[arms[event]] += weights[event] * (value - mean);
        squares[arms[event]] += (weights[event] * (value - mean)) ** 2;
      });
      // The normal tail beyond this is below 1 / 10,000 of one over the number of tests.
      const limit = 2 * Math.log(20_000 * context.length * armNames.length);
      return sums.some(
        (sum, arm) =>
          pairs[arm] >= 30 && sum ** 2 > limit * squares[arm] && Math.abs(sum) > 1e-6 * values.length * Math.abs(mean),
      );
    });
  });
}

/** Shares within strata of this many events of each arm are steady enough to reject by. */
const STEADY = 100;
/** The share of the events whose propensities may be raised. */
const MOST_RAISED = 0.01;

/** Replay keeps a share of the events that is the least propensity, so a few tiny ones would throw the log away. */
function floorOf(propensities: Float32Array): { least: number; notices: string[] } {
  const sorted = propensities.toSorted();
  const floor = sorted[Math.floor(MOST_RAISED * sorted.length)];
  if (sorted[0] >= floor / 2) return { least: sorted[0], notices: [] };
  const raised = sorted.indexOf(floor).toLocaleString('en-US');
  return {
    least: floor,
    notices: [
      `The propensities below ${percent(floor)} are taken as that, so ${raised} events count for less than they should.`,
    ],
  };
}

export function eventsOf(given: LogRows, hasLives: boolean) {
  const rows = expanded(given);
  const { armNames, arms, segments, context, strata } = rows;
  const events = { armNames, arms, segments: segments?.codes, starts: timeStarts(rows) };
  const lives = livesOf(events, hasLives);
  const overall = rows.propensities
    ? givenPropensities(events, lives, rows.propensities)
    : estimatedPropensities(events, lives, segments?.size);
  const groups = context.length > 0 ? contextCodes(rows) : undefined;
  // Without a context or strata, shares that move are for `method: worlds`, and plain replay only tells of them.
  const isLocal = !rows.propensities && (!!strata || !!groups || (context.length > 0 && !overall.isSteady));
  const { propensities, notices } = isLocal
    ? {
        propensities: weighted(rows, crossed(segments, groups), STEADY).weights.map((weight) => 1 / weight),
        notices: [],
      }
    : overall;
  const counts = new Int32Array(armNames.length);
  arms.forEach((arm) => counts[arm]++);
  if (
    !rows.propensities &&
    !groups &&
    contextPredictsArm(
      rows,
      propensities.map((chance) => 1 / chance),
      counts,
    )
  )
    throw new ParamError(
      'propensity',
      `the context predicts the logged arm, so the arms were not chosen alike for everyone, and replay needs the column of their chances. Without one, round the context to at most ${MOST_CONTEXTS} distinct rows.`,
    );
  const { least, notices: raised } = floorOf(propensities);
  return {
    ...{ ...events, lives, context, segmentCount: segments?.size, users: rows.users, rewards: rows.rewards },
    /** Each event is accepted with this probability, so that any arm is matched with the least propensity. */
    acceptance: propensities.every((chance) => chance === least)
      ? undefined
      : propensities.map((chance) => Math.min(1, least / chance)),
    /** Undefined where a policy could match more often, by following what the log's arms depended on. */
    matchRate: overall.isSteady && !isLocal && (rows.propensities || context.length === 0) ? least : undefined,
    ...logRewardFacts(rows),
    notices: [...rows.notices, ...notices, ...raised],
  };
}
