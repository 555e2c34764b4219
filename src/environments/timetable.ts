import { z } from 'zod';
import { roundCount } from '../params/schemas.ts';
import { ParamError, showValue } from '../params/validate.ts';
import { axis, table, Tensor } from '../tensor/index.ts';

/** How long a stretch of a schedule lasts. */
export const lengthFields = { rounds: roundCount.optional(), share: z.number().positive().max(1).optional() };

type Length = { readonly rounds?: number; readonly share?: number };

/** The segments that last a step or more, each with the number of steps completed at its end. The last never ends. */
function withEnds<Segment extends Length>(
  segments: readonly Segment[],
  horizon: number,
): (Segment & { end: number })[] {
  const shares = segments.reduce((total, { share = 0 }) => total + share, 0);
  if (shares > 1 + 1e-9)
    throw new ParamError('segments', `the shares add up to ${showValue(shares)}, but may be at most 1.`);
  let steps = 0;
  const ended = segments.map((one, i) => {
    const isLast = i === segments.length - 1;
    const given = [one.rounds, one.share].filter((length) => length !== undefined).length;
    if (given === 2 || (given === 0 && !isLast))
      throw new ParamError(`segments.${i + 1}`, 'needs either rounds or share, and not both.');
    steps += one.rounds ?? (one.share ?? 0) * horizon;
    return { ...one, end: isLast ? Infinity : Math.round(steps) };
  });
  return ended.filter(({ end }, i) => end > (ended[i - 1]?.end ?? 0));
}

/** Segments that follow one another. Those that start within the horizon are `kept`, and lie along `segments`. */
export function timetable<Segment extends Length>(given: readonly Segment[], horizon: number) {
  const whole = withEnds(given, horizon);
  const kept = whole.filter((_, i) => (whole[i - 1]?.end ?? 0) < horizon);
  const segments = axis('segments', kept.length, { resizable: true });
  const ends = table(
    [segments],
    kept.map(({ end }) => (end < horizon ? end : -1)),
    'int32',
  );
  /** The segment of the round after this one. */
  const following = (segment: Tensor, round: Tensor): Tensor =>
    segment.add(round.add(1).equal(ends.at(segment)).toInt());
  const changeRounds = kept.slice(0, -1).map(({ end }) => end + 1);
  return { whole, kept, changeRounds, segments, ends, following };
}
