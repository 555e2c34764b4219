import type { Environment } from '../bandit/environment.ts';
import type { Metric, MetricDefinition, MetricSetting } from '../bandit/metric.ts';
import { measuringProgram } from '../bandit/programs.ts';
import { type Benchmark, NotApplicable, regretMetric, type RegretNotion } from '../bandit/regret.ts';
import type { Rollout } from '../bandit/rollout.ts';
import { ownCurves, restarts } from '../metrics/counts.ts';
import { ParamError, under } from '../params/validate.ts';
import type { PhiloxKey } from '../runtime/backend.ts';
import { philoxKey } from '../runtime/seed.ts';
import { curveShapes, isRandom, type Program } from '../tensor/program.ts';
import { exactVerdict } from '../theory/exact.ts';
import { beliefsOf } from './beliefs.ts';
import { buildEnvironment } from './build-environment.ts';
import { buildPolicy } from './build-policy.ts';
import { type Catalogue, isBuiltIn, named } from './catalogue.ts';
import { evaluationOf, trialStep } from './evaluation.ts';
import { objectiveOf } from './objective.ts';
import { judgedCurves, type Outline, type PolicyOutline, requireObjective } from './outline.ts';
import { type Files, Recipe } from './recipe.ts';
import { checkpointRounds, type FullExperiment, type PolicySpec } from './schema.ts';
import { requireWithinLimits } from './sizes.ts';
import { withEveryConditionUsed } from './unused-conditions.ts';
import { tracing } from './user-errors.ts';

/** More changes than this would cover a figure. */
const MOST_MARKED = 24;

export interface PlannedPolicy {
  readonly spec: PolicySpec;
  readonly rollout: Rollout;
  readonly program: Program;
  /** For each curve of a metric's or the policy's own: whose it is, in words. */
  readonly owners: Readonly<Record<string, string | undefined>>;
  /** The first trials whose whole curves are kept. */
  readonly keptTrials?: number;
  /** What the policy and the curves were made from. */
  readonly recipe: Recipe;
}

/** An experiment that is checked and traced, and ready for any backend. */
export interface Plan {
  readonly outline: Outline;
  readonly key: PhiloxKey;
  /** What the environment was made from. */
  readonly recipe: Recipe;
  readonly policies: readonly PlannedPolicy[];
}

export interface PlanOptions {
  readonly files?: Files;
  /** Leave out a regret notion that the environment cannot have, instead of refusing. */
  readonly skipMissingRegrets?: boolean;
}

export function createBenchmark(notion: RegretNotion, environment: Environment, horizon: number): Benchmark {
  if (environment.hidesMeans) throw new NotApplicable('the true means are unknown');
  if ((environment.observe || environment.plays) && !notion.inAnyRound)
    throw new NotApplicable('it is defined only for rounds with one pull and nothing shown');
  return notion.create(environment, {
    horizon,
    isExactly(property) {
      const exact = exactVerdict(environment, property, horizon);
      return exact && exact.verdict === 'yes';
    },
  });
}

function benchmarksFor(experiment: FullExperiment, environment: Environment, recipe: Recipe, skipMissing = false) {
  const benchmarks = new Map<string, Benchmark>();
  const missingRegrets: Record<string, string> = {};
  for (const name of experiment.regret) {
    const notion = named(recipe.catalogue.regrets, name);
    recipe.entries.add(notion);
    try {
      benchmarks.set(name, createBenchmark(notion, environment, experiment.horizon));
    } catch (error) {
      if (!(error instanceof NotApplicable)) throw error;
      missingRegrets[name] = `${experiment.environment.type} has no ${name} regret: ${error.message}.`;
      if (!skipMissing) throw new ParamError('regret', missingRegrets[name]);
    }
  }
  return { benchmarks, missingRegrets };
}

/** The metrics that `curves` asks for. The policy's own curves are always recorded, and `restarts` is one of those. */
function extraMetrics(wanted: readonly string[], recipe: Recipe, setting: MetricSetting): Record<string, Metric> {
  const metricOf = (definition: MetricDefinition): [string, Metric][] => {
    const role = `metric/${definition.name}`;
    if (!wanted.includes(definition.name))
      return definition.name === restarts.name ? [[role, ownCurves(restarts.name)]] : [];
    recipe.entries.add(definition);
    return [[role, definition.create(setting)]];
  };
  return Object.fromEntries(recipe.catalogue.metrics.flatMap(metricOf));
}

function ownerOf(role: string): string | undefined {
  const [kind, name] = role.split('/');
  if (kind === 'regret') return `the regret notion ${JSON.stringify(name)}`;
  if (kind === 'metric') return name === restarts.name ? 'the policy' : `the metric ${JSON.stringify(name)}`;
  return undefined;
}

function outlineOf({ spec, rollout, program, recipe }: PlannedPolicy, shared: Recipe, judged: string[]): PolicyOutline {
  const { policy, environment, horizon } = rollout;
  const own = Object.entries(spec).filter(([field]) => field !== 'type' && field !== 'label');
  const varies = program.curves.some(({ name, value }) => judged.includes(name) && isRandom(value, program.scans));
  return {
    label: spec.label,
    resolved: { ...Object.fromEntries(own), ...policy.resolved },
    ...beliefsOf(policy, environment),
    curves: curveShapes(program).slice(1),
    regretRange: !varies ? 0 : environment.rewards === 'real' ? null : horizon * (environment.plays?.size ?? 1),
    usesPlugins: [...shared.entries, ...recipe.entries].some((entry) => !isBuiltIn(entry)),
  };
}

export function planExperiment(experiment: FullExperiment, catalogue: Catalogue, options: PlanOptions = {}): Plan {
  const { horizon, ties } = experiment;
  const rounds = checkpointRounds(experiment);
  const shared = new Recipe(catalogue, options.files);
  const evaluation = tracing('environment', () =>
    evaluationOf(
      under('environment', () => buildEnvironment(experiment.environment, shared, horizon)),
      experiment,
    ),
  );
  const { environment, log, shownAs } = evaluation;
  const { benchmarks, missingRegrets } = benchmarksFor(experiment, environment, shared, options.skipMissingRegrets);
  const regrets = Object.fromEntries([...benchmarks].map(([name, one]) => [`regret/${name}`, regretMetric(name, one)]));
  const notices = [
    ...(environment.notices ?? []),
    ...[...benchmarks].flatMap(([name, { notices = [] }]) => notices.map((text) => `The ${name} benchmark ${text}`)),
  ];

  const planPolicy = (spec: PolicySpec): PlannedPolicy => {
    const recipe = new Recipe(catalogue, options.files);
    const environmentWith = (patch: Readonly<Record<string, unknown>>) =>
      buildEnvironment(patch.type === undefined ? { ...experiment.environment, ...patch } : patch, recipe, horizon);
    const setting = { arms: environment.arms, horizon, environment, environmentWith };
    const field = `policies.${spec.label}`;
    const policy = under(field, () =>
      evaluation.policy((decisions) => buildPolicy(spec, recipe, { ...setting, horizon: decisions }, experiment)),
    );
    const extras = extraMetrics(experiment.curves, recipe, { ...setting, policy });
    for (const { notices: own = [] } of [policy, ...Object.values(extras)])
      notices.push(...own.map((text) => `${spec.label} ${text}`));
    const rollout = { label: spec.label, environment, policy, horizon, ties };
    const { program, roles } = under(field, () =>
      measuringProgram(rollout, evaluation.metrics(rollout, { ...regrets, ...extras }), rounds),
    );
    const owners = Object.fromEntries(Object.entries(roles).map(([curve, role]) => [curve, ownerOf(role)]));
    return { spec, rollout, recipe, program, owners, keptTrials: experiment.keepCurves };
  };
  const { policies: definitions, environments, regrets: notions, metrics } = catalogue;
  const hasPlugins = [...definitions, ...environments, ...notions, ...metrics].some((entry) => !isBuiltIn(entry));
  const policies = experiment.policies.map((spec) =>
    tracing(`policy ${JSON.stringify(spec.label)} in ${experiment.environment.type}`, () =>
      hasPlugins ? withEveryConditionUsed(() => planPolicy(spec)) : planPolicy(spec),
    ),
  );
  const judged = judgedCurves([...benchmarks.keys()], objectiveOf(experiment));
  const outlines = policies.map((policy) => outlineOf(policy, shared, judged));
  requireWithinLimits(policies, Math.min(experiment.keepCurves ?? 0, experiment.trials));
  const step = trialStep(evaluation);
  const outline = {
    experiment: { ...experiment, trials: step * Math.ceil(experiment.trials / step) },
    armCount: environment.arms.size,
    armNames: environment.armNames,
    changeRounds:
      environment.changeRounds?.length && environment.changeRounds.length <= MOST_MARKED
        ? environment.changeRounds
        : undefined,
    log,
    shownAs,
    notices,
    missingRegrets,
    policies: outlines,
  };
  requireObjective(outline);
  return { outline, key: philoxKey(experiment.seed), recipe: shared, policies };
}
