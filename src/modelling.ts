// What policies, environments and benchmarks are written with.
/** The zod library, in which a model's `params` are written. */
export { z } from 'zod';
export * from './tensor/index.ts';

export {
  armCount,
  nonNegative,
  orAuto,
  perArm,
  positive,
  probability,
  real,
  roundCount,
  specField,
} from './params/schemas.ts';
export { ParamError, under } from './params/validate.ts';

export type { BanditFacts } from './bandit/facts.ts';
export type { RewardScale } from './bandit/scale.ts';
export { type PerArm, armsAxis, everyArm, zipArms } from './inference/per-arm.ts';
export { sampleBeta, sampleGamma } from './inference/samplers.ts';

export {
  type Environment,
  type EnvironmentDefinition,
  type EnvironmentSetting,
  asEnvironment,
  defineEnvironment,
} from './bandit/environment.ts';
export { rareRedraws } from './environments/rare-events.ts';
export { bernoulliRewards, bernoulliUnlessNoisy, gaussianRewards } from './environments/rewards.ts';

export { act } from './bandit/complete.ts';
export { forcing } from './bandit/forced-pull.ts';
export { type Evidence, type Memory, type Weighting, asWeighting } from './bandit/memory.ts';
export {
  type CompletePolicy,
  type Policy,
  type PolicyDefinition,
  type PolicySetting,
  asPolicy,
  definePolicy,
} from './bandit/policy.ts';
export type { Action, Decision, Feedback, Observation, Pulls } from './bandit/round.ts';
export { type Changes, wrap } from './bandit/wrap.ts';
export { type HostPolicyDefinition, defineHostPolicy } from './policies/host/definition.ts';
export type { HostDecision, HostFeedback, HostPolicy, HostSetting } from './policies/host/protocol.ts';
export { cyclicPull, randomPull } from './policies/parts/exploration.ts';
export { growingIndexPolicy } from './policies/parts/growing-index.ts';
export { growingWeights } from './policies/parts/growing-weights.ts';
export {
  type Index,
  type LineIndex,
  type Lines,
  indexPolicy,
  lineIndex,
  logTime,
  upperConfidenceBound,
} from './policies/parts/index-policy.ts';
export { klUpperBound } from './policies/parts/kl-index.ts';
export { type ConcaveIndex, lazyIndexPolicy } from './policies/parts/lazy-index.ts';
export { lineIndexPolicy } from './policies/parts/line-index.ts';
export { allSamples, discounted, rewardSums, slidingWindow } from './policies/parts/memory.ts';
export { betaDraw, normalDraw } from './policies/parts/posterior-index.ts';
export { type WeightSums, sumTree } from './policies/parts/sum-tree.ts';
export {
  type RestartRule,
  baseField,
  baseOf,
  everyPeriod,
  restarting,
  scopeField,
} from './policies/wrappers/restart.ts';
export { assumingUnitRewards } from './policies/parts/reward-views.ts';
export { Tuning, changesField, discountFields, windowFields } from './policies/parts/tuning.ts';

export { type Metric, type MetricDefinition, type Step, asMetric, defineMetric } from './bandit/metric.ts';
export { type Chi, NotApplicable, type RegretNotion, asChi, defineRegret } from './bandit/regret.ts';
export { weightedUcbPolicy } from './policies/weighted-ucb.ts';
