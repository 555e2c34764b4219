// A log as replay needs it: one entry for each event.
import type { DataFile } from '../../bandit/environment.ts';
import { shareOf } from './log-share.ts';
import { estimatedPropensities, givenPropensities, livesOf } from './propensities.ts';
import { type LogRequest, type LogRows, readLog } from './read-log.ts';
import { rewardFacts } from './reward-facts.ts';

/** Successes come first among a row's events. Each trial shuffles them. */
function expanded(rows: LogRows, counts: Float32Array) {
  const size = counts.reduce((sum, count) => sum + count, 0);
  const repeated = <List extends Int32Array | Float32Array>(list: List, into: List): List => {
    let event = 0;
    counts.forEach((count, row) => into.fill(list[row], event, (event += count)));
    return into;
  };
  const [rewards, starts] = [new Float32Array(size), [0]];
  let event = 0;
  counts.forEach((count, row) => {
    if (row > 0 && rows.times && rows.times[row] > rows.times[row - 1]) starts.push(event);
    rewards.fill(1, event, event + rows.rewards[row]);
    event += count;
  });
  return {
    rewards,
    starts: Int32Array.from([...starts, size]),
    arms: repeated(rows.arms, new Int32Array(size)),
    segments: rows.segments && repeated(rows.segments, new Int32Array(size)),
    propensities: rows.propensities && repeated(rows.propensities, new Float32Array(size)),
    context: rows.context.map((column) => repeated(column, new Float32Array(size))),
  };
}

function rewardOrderNotices(rewards: Float32Array, name: string): string[] {
  let [rises, falls] = [0, 0];
  for (let i = 1; i < rewards.length; i++) {
    if (rewards[i] > rewards[i - 1]) rises++;
    else if (rewards[i] < rewards[i - 1]) falls++;
  }
  const unusual = rewards.reduce((count, reward) => count + Number(reward !== rewards[0]), 0);
  const isSorted = rises * falls === 0 && Math.min(unusual, rewards.length - unusual || Infinity) >= 5;
  return isSorted
    ? [`The rows of ${name} are in the order of their rewards, which policies will take for a change. Set time.`]
    : [];
}

export function eventsOf(file: DataFile, request: LogRequest, hasLives: boolean, share?: readonly [number, number]) {
  const whole = file.remember(request, () => readLog(file, request));
  const rows = share ? shareOf(whole, share) : whole;
  const { armNames, segmentNames } = rows;
  const {
    arms,
    rewards,
    segments,
    context,
    propensities: given,
    starts,
  } = rows.counts ? expanded(rows, rows.counts) : { ...rows, starts: undefined };
  const events = { armNames, arms, segments, starts };
  const lives = livesOf(events, hasLives);
  const { propensities, isSteady, notices } = given
    ? givenPropensities(events, lives, given)
    : estimatedPropensities(events, lives, segmentNames?.length);
  const least = propensities.reduce((a, b) => Math.min(a, b));
  const mean = rewards.reduce((sum, reward) => sum + reward, 0) / rewards.length;
  const orderNotices = !rows.counts
    ? rewardOrderNotices(rewards, file.name)
    : rows.times
      ? []
      : [`With count and no time, all the events of ${file.name} are shuffled together, so any drift is lost.`];
  return {
    ...events,
    ...{ rewards, context, segmentNames, lives },
    /** Each event is accepted with this probability, so that any arm is matched with the least propensity. */
    acceptance: propensities.every((chance) => chance === least)
      ? undefined
      : propensities.map((chance) => least / chance),
    /** Undefined where a policy could match more often, by following what the log's arms depended on. */
    matchRate: isSteady && (given !== undefined || context.length === 0) ? least : undefined,
    facts: rewardFacts({
      ...{ values: rewards, arms: armNames.length, armOf: (event) => arms[event], pulls: 1 },
      // Events of equal time are in no order, so a change can only come between them.
      places: { count: starts ? starts.length - 1 : rewards.length, at: (place) => starts?.[place] ?? place },
    }),
    rewardSd: Math.sqrt(rewards.reduce((sum, reward) => sum + (reward - mean) ** 2, 0) / rewards.length),
    notices: [...rows.notices, ...orderNotices, ...notices],
  };
}
