import type { PolicyDefinition } from '../bandit/policy.ts';
import { adSwitch } from './adswitch.ts';
import { adwin } from './adwin.ts';
import { banditOverBandit } from './bandit-over-bandit.ts';
import { fixed, uniform } from './baselines.ts';
import { bayesOptimal } from './bayes-optimal.ts';
import { changePointThompson } from './change-point.ts';
import { cusum } from './cusum.ts';
import { epsilonGreedy } from './epsilon-greedy.ts';
import { exp3, rexp3 } from './exp3.ts';
import { exp3s } from './exp3s.ts';
import { exploreThenCommit } from './explore-then-commit.ts';
import { glr, priorFreeGlr } from './glr.ts';
import { discountedKlUcb, klUcb, slidingWindowKlUcb } from './kl-ucb.ts';
import {
  discountedLinearThompson,
  discountedLinearUcb,
  linearThompson,
  linearUcb,
  slidingWindowLinearThompson,
  slidingWindowLinearUcb,
} from './linear.ts';
import { discountedLogisticThompson, discountedLogisticUcb, logisticThompson, logisticUcb } from './logistic.ts';
import { master } from './master.ts';
import { monitored } from './monitored.ts';
import { partitionTree } from './partition-tree.ts';
import { perSegment } from './per-segment.ts';
import { posteriorGreedy, posteriorSampling, predictiveSampling } from './posterior.ts';
import { oracleRestart, periodicRestart } from './restarts.ts';
import { fewa, rawUcb } from './rotting.ts';
import { gradient, softmax } from './softmax.ts';
import { discountedThompson, slidingWindowThompson, thompson } from './thompson.ts';
import { discountedUcb, slidingWindowUcb, ucb } from './ucb.ts';
import { approxDiscrepancyUcb, discrepancyUcb, interDiscrepancyUcb, weightedUcb } from './weighted-ucb.ts';

export const POLICIES: readonly PolicyDefinition[] = [
  fixed,
  uniform,
  epsilonGreedy,
  exploreThenCommit,
  softmax,
  gradient,
  ucb,
  slidingWindowUcb,
  discountedUcb,
  klUcb,
  slidingWindowKlUcb,
  discountedKlUcb,
  thompson,
  slidingWindowThompson,
  discountedThompson,
  exp3,
  exp3s,
  rexp3,
  monitored,
  cusum,
  glr,
  periodicRestart,
  oracleRestart,
  priorFreeGlr,
  adwin,
  partitionTree,
  changePointThompson,
  rawUcb,
  fewa,
  banditOverBandit,
  adSwitch,
  master,
  perSegment,
  linearUcb,
  slidingWindowLinearUcb,
  discountedLinearUcb,
  linearThompson,
  slidingWindowLinearThompson,
  discountedLinearThompson,
  logisticUcb,
  discountedLogisticUcb,
  logisticThompson,
  discountedLogisticThompson,
  posteriorSampling,
  posteriorGreedy,
  predictiveSampling,
  bayesOptimal,
  weightedUcb,
  discrepancyUcb,
  approxDiscrepancyUcb,
  interDiscrepancyUcb,
];
