// Means are held in float32. Far from 0, that can lose the differences between arms, which are all that regret is made of.
import type { BanditFacts } from '../bandit/facts.ts';
import type { BanditModel } from '../inference/bandit.ts';
import { everyArm } from '../inference/per-arm.ts';
import { ParamError } from '../params/validate.ts';

/** Rounding may move a mean by this share of the spread of the means. */
const TOLERANCE = 1e-3;
/** Enough of a schedule's rounds to show its scale. */
const MOST_ROUNDS = 256;

/** The largest mean in size, the largest error that rounding makes in one, and how far apart the arms get. */
type Scale = { size: number; error: number; spread: number };

const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

/** `sds` are those of means that are drawn, which can be off by half a step of float32. */
function scaleOf(means: readonly number[], sds: readonly number[] = []): Scale {
  const error = means.map((mean, arm) =>
    sds[arm] > 0 ? Math.abs(mean) * 2 ** -24 : Math.abs(Math.fround(mean) - mean),
  );
  const spread = largest(means.map((mean) => mean - means[0])) + largest(means.map((mean) => means[0] - mean));
  return { size: largest(means.map(Math.abs)), error: largest(error), spread: Math.max(spread, largest(sds)) };
}

function scalesOf(model: BanditModel | undefined, arms: number): Scale[] {
  if (model?.kind === 'ar1') return [scaleOf(everyArm(model.mean, arms), everyArm(model.sd, arms))];
  if (model?.kind === 'schedule')
    return model.rounds.slice(0, MOST_ROUNDS).map((round) => scaleOf(model.meansAt(round)));
  return model?.kind === 'mixture' ? model.parts.flatMap((part) => scalesOf(part, arms)) : [];
}

/** Refuses an environment whose model has means that float32 cannot tell apart well enough. */
export function requireResolvable({ model, arms, rewards }: BanditFacts): void {
  const scales = rewards === 'real' ? scalesOf(model, arms.size) : [];
  const [size, error, spread] = (['size', 'error', 'spread'] as const).map((part) =>
    largest(scales.map((one) => one[part])),
  );
  if (spread === 0 || error <= TOLERANCE * spread) return;
  const [near, apart, off] = [size.toPrecision(7), spread.toPrecision(2), error.toPrecision(2)].map(Number);
  throw new ParamError(
    '',
    `has means of about ${near} in size that differ by only ${apart}, and float32 would move them by up to ${off}. ` +
      'Take the same number from every mean, to bring them near 0. That changes no gap between arms.',
  );
}
