import type { Step } from '../bandit/metric.ts';
import { type Rollout, traceRounds } from '../bandit/rollout.ts';
import { someArm } from '../inference/per-arm.ts';
import { discrepancyOf, learnMean } from '../metrics/discrepancy.ts';
import { type Weighing, weighingOf } from '../policies/parts/weighing.ts';
import { leadingArm } from '../regret/static.ts';
import { averageCurves, type Sampling } from '../runtime/average.ts';
import {
  accumulate,
  axis,
  constant,
  param,
  runningSum,
  stack,
  type State,
  type Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import type { Bound } from './bound.ts';

// Every theorem has the form sum_i max_t gap × (max_t n (w + max(d, 0))² / (gap - min(d, 0))² + C), where n is the
// arm's pulls, w a confidence width and d the best arm's discrepancy less this arm's.

type Algorithm = NonNullable<Weighing['algorithm']>;

/** Each algorithm's theorem for dynamic regret and for static regret. */
const THEOREMS = { weighted: [1, 5], discrepancy: [2, 6], approx: [3, 7], inter: [4] } as const;
/** Means that cross give a gap near 0, and a bound beyond float32. */
const LARGEST = 1e30;
/** Rewards in [0, 1] have at most this sub-Gaussian scale, which is all that the proofs use. */
const MOST_NOISE_SD = 0.5;

const cortes = (result: string): string => `Cortes et al., ${result}`;
const ratio = (width: Tensor, gap: Tensor, lead: Tensor): Tensor =>
  width
    .add(lead.maximum(0))
    .div(gap.sub(lead.minimum(0)))
    .square();

/** Theorem 4's ratio: the worst over the best arm's windows, of the least over the windows of this arm's two ends. */
function intersectionRatio(
  windows: { count: Tensor; discrepancy: Tensor; mean: Tensor }[],
  gap: Tensor,
  best: Tensor,
  reach: Tensor,
): Tensor {
  const [upper, lower, leader] = ['upper', 'lower', 'leader'].map((name) => axis(name, windows.length));
  const along = (own: typeof upper, part: (window: (typeof windows)[number]) => Tensor): Tensor =>
    stack(own, windows.map(part));
  const end = (own: typeof upper, side: number): Tensor =>
    along(own, ({ mean, count }) => mean.add(reach.mul(side).div(count.sqrt())));
  const lead = along(leader, ({ discrepancy }) => discrepancy.at(best)).sub(
    along(lower, ({ discrepancy }) => discrepancy),
  );
  const sampled = along(upper, ({ count }) => count)
    .greater(0)
    .and(along(lower, ({ count }) => count).greater(0));
  const least = where(sampled, ratio(end(upper, 1).sub(end(lower, -1)), gap, lead), LARGEST)
    .min(upper)
    .min(lower);
  return where(along(leader, ({ count }) => count.at(best)).greater(0), least, 0).max(leader);
}

/** Runs the trials again, with gaps to `fixedBest` or else to each round's best arm. */
function rerun(
  rollout: Rollout,
  { weightings }: Weighing,
  { name, alpha }: Algorithm,
  builder: ProgramBuilder,
  fixedBest?: Tensor,
) {
  const { arms } = rollout.environment;
  const reachAt = (time: Tensor): Tensor => time.maximum(1).log().mul(param(alpha)).sqrt();
  const reach = reachAt(param(rollout.horizon));
  const init = () => ({
    trueMeans: weightings.map((weighting): State => weighting.init(false)),
    rewards: weightings.map((weighting): State => weighting.init(false)),
    pulls: zeros(arms),
    most: { gap: zeros(arms), pulls: zeros(arms), corollaryPulls: zeros(arms) },
    broken: constant(false),
    totals: runningSum([arms]),
    sums: { regret: runningSum(), forced: runningSum(), negative: runningSum(), worst: runningSum() },
  });
  function update({ trueMeans, rewards, pulls, most, broken, totals, sums }: ReturnType<typeof init>, step: Step) {
    const { means, feedback } = step;
    const time = feedback.round.toFloat();
    const best = fixedBest ?? means.argMax();
    const gap = means.at(best).sub(means);
    const windows = weightings.map((weighting, i) => {
      const { count, total } = weighting.recall(rewards[i], feedback.round);
      return { ...discrepancyOf(weighting, trueMeans[i], step), mean: total.div(count) };
    });
    const { count, discrepancy } = windows[windows.length - 1];
    const counts = gap.greater(0).and(count.greater(0)).and(count.at(best).greater(0));
    const width = reach.mul(2).div(count.sqrt());
    const lead = name === 'discrepancy' ? zeros() : discrepancy.at(best).sub(discrepancy);
    const needed = name === 'inter' ? intersectionRatio(windows, gap, best, reach) : ratio(width, gap, lead);
    const raised = (known: Tensor, value: Tensor): Tensor =>
      where(counts, known.maximum(value.minimum(LARGEST)), known);
    const lost = gap.at(feedback.arm);
    const allowed = reachAt(time).div(time.maximum(1).sqrt()).add(means.abs().mul(1e-6));
    return {
      trueMeans: weightings.map((weighting, i) => learnMean(weighting, trueMeans[i], step)),
      rewards: weightings.map((weighting, i) => weighting.learn(rewards[i], feedback, feedback.reward)),
      pulls: pulls.addAt(feedback.arm, 1),
      most: {
        gap: raised(most.gap, gap),
        pulls: raised(most.pulls, pulls.mul(needed)),
        corollaryPulls: raised(most.corollaryPulls, pulls.mul(ratio(width.mul(2), gap, zeros()))),
      },
      broken: broken.or(discrepancy.abs().greater(allowed).any()),
      totals: accumulate(totals, means),
      sums: {
        regret: accumulate(sums.regret, lost),
        forced: accumulate(sums.forced, where(counts.at(feedback.arm), 0, lost.maximum(0))),
        negative: accumulate(sums.negative, lost.minimum(0)),
        worst: accumulate(sums.worst, gap.max()),
      },
    };
  }
  const { most, broken, totals, sums } = traceRounds(rollout, builder, { bounds: { init, update } }).metrics.bounds;
  const tail = alpha / (alpha - 2);
  const constantPulls = param(
    { weighted: tail, discrepancy: tail, approx: 2 * tail, inter: 2 * tail + weightings.length / (alpha - 1) }[name],
  );
  const boundOf = (needed: Tensor): Tensor =>
    most.gap.mul(needed.add(constantPulls)).sum().minimum(LARGEST).add(sums.negative.value);
  const curves = {
    bound: boundOf(most.pulls),
    regret: sums.regret.value,
    forced: sums.forced.value,
    worst: sums.worst.value,
  };
  return { curves, corollary: boundOf(most.corollaryPulls), broken, leader: leadingArm(totals) };
}

function whyNot({ environment: { rewards, noiseSd } }: Rollout, { alpha }: Algorithm): string | undefined {
  if (alpha <= 2) return `It needs alpha above 2, and alpha is ${alpha}.`;
  const isTame = rewards !== 'real' || (noiseSd !== undefined && !someArm(noiseSd, (sd) => sd > MOST_NOISE_SD));
  return isTame ? undefined : `It needs rewards in [0, 1], or normal noise with noiseSd at most ${MOST_NOISE_SD}.`;
}

/** The bounds of Cortes et al. depend on the path, so each is averaged over the trials. None for other policies. */
export async function discrepancyBounds(rollout: Rollout, sampling: Sampling): Promise<Bound[]> {
  const weighing = weighingOf(rollout.policy);
  if (!weighing?.algorithm) return [];
  const { algorithm } = weighing;
  const theorems = THEOREMS[algorithm.name].map((number, i) => ({
    name: cortes(`Theorem ${number}`),
    regret: i === 0 ? 'dynamic' : 'static',
  }));
  const reason = whyNot(rollout, algorithm);
  if (reason) return theorems.map((theorem) => ({ ...theorem, value: null, reason }));

  const builder = new ProgramBuilder();
  const dynamic = rerun(rollout, weighing, algorithm, builder);
  const passes = [
    dynamic,
    ...(theorems.length > 1 ? [rerun(rollout, weighing, algorithm, builder, dynamic.leader)] : []),
  ];
  const curves = passes.flatMap((pass, i) =>
    Object.entries(pass.curves).map(([name, value]) => [`${name}/${i}`, value] as const),
  );
  const corollaryCurves = algorithm.name === 'weighted' && { corollary: dynamic.corollary, broken: dynamic.broken };
  const averages = await averageCurves(
    builder.finish({ ...Object.fromEntries(curves), ...corollaryCurves }, [rollout.horizon]),
    sampling,
  );
  const averaged = (curve: string, pass: number) => {
    const [{ mean: value }] = averages[curve];
    const [[measured], [forced], [worst]] = ['regret', 'forced', 'worst'].map((name) => averages[`${name}/${pass}`]);
    return {
      value,
      measured,
      vacuous: value > worst.mean,
      method: 'simulated' as const,
      terms: { forcedRegret: forced.mean, worstRegret: worst.mean },
    };
  };
  const bounds: Bound[] = theorems.map((theorem, pass) => ({ ...theorem, ...averaged(`bound/${pass}`, pass) }));
  if (!corollaryCurves) return bounds;
  const corollary = { name: cortes('Corollary 1'), regret: 'dynamic' };
  const share = Number((100 * averages.broken[0].mean).toPrecision(3));
  const unmet = {
    value: null,
    reason: `Its condition, |D| <= sqrt(alpha ln t / t), fails in ${share}% of the trials.`,
  };
  return bounds.toSpliced(1, 0, { ...corollary, ...(share > 0 ? unmet : averaged('corollary', 0)) });
}
