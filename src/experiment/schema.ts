import { z } from 'zod';
import type { EnvironmentDefinition } from '../bandit/environment.ts';
import { TIE_RULES } from '../bandit/round.ts';
import { LIMITS } from '../common/limits.ts';
import { availabilityField } from '../environments/availability.ts';
import { expandRange, range } from '../params/ranges.ts';
import { roundCount, specField } from '../params/schemas.ts';
import { isRecord, ParamError, under, unknownName, validate } from '../params/validate.ts';
import { delayField } from '../policies/wrappers/delay-queue.ts';
import { type Catalogue, type CatalogueEntry, checkSpec, type FullSpec, nameOf, type Spec } from './catalogue.ts';
import { objectiveField } from './objective.ts';
import { type Files, NO_FILES, openData } from './recipe.ts';
import { stylesField } from './styles.ts';

export const label = z.string().min(1).max(LIMITS.labelLength);

/** What every policy takes, besides its own parameters. */
export const POLICY_FIELDS = {
  label: label.optional().describe('the name in results; by default the type'),
  updateEvery: roundCount.optional().describe('act on what was known at the last multiple of this many rounds'),
};

export const experimentSchema = z.strictObject({
  environment: specField.describe('the bandit'),
  policies: z.array(specField).min(1).max(LIMITS.policies).describe('the algorithms to compare'),
  horizon: z
    .union([roundCount, z.literal('all')])
    .default(1000)
    .describe('the rounds in each trial; `all` plays a whole data file'),
  trials: z.int().min(1).max(LIMITS.trials).default(1000).describe('the number of independent trials'),
  seed: z.union([z.number(), z.string()]).default(0).describe('a number or text; 1 and "1" are the same seed'),
  regret: z.array(z.string()).default(['dynamic']).describe('the regret notions to measure'),
  curves: z.array(z.string()).default([]).describe('the metrics that add curves of their own'),
  checkpoints: z
    .union([roundCount, z.array(roundCount).min(1), range])
    .default(200)
    .describe('how many evenly spaced rounds the curves are read at, or the rounds themselves'),
  delay: delayField.optional().describe("the rounds until a round's feedback is learnt: a number, or a distribution"),
  plays: z
    .int()
    .min(1)
    .max(LIMITS.plays)
    .optional()
    .describe('the different arms that are pulled in each round; 1 by default'),
  availability: availabilityField
    .optional()
    .describe('the chance that an arm can be pulled in a round; or for each arm, that or its first and last rounds'),
  objective: objectiveField
    .optional()
    .describe(
      'the curve to `minimize` or `maximize`, which rankings, sweeps and tuning go by; by default the expected reward',
    ),
  keepCurves: z
    .int()
    .min(1)
    .max(LIMITS.keptTrials)
    .optional()
    .describe('keeps the whole curves of this many first trials, and gives each curve its quantiles'),
  styles: stylesField
    .optional()
    .describe("by a policy's label: its `colour`, `dash` and `marker` in figures, and its `tex`"),
  ties: z.enum(TIE_RULES).default('random').describe('which of the arms with the top score is pulled'),
});

/** A number of rounds, or all that a data file has. */
export type Horizon = number | 'all';

/** An experiment as a user writes it. For `horizon: 'all'`, use `Experiment<Horizon>`. */
export type Experiment<Rounds extends Horizon = number> = Omit<
  z.input<typeof experimentSchema>,
  'environment' | 'policies' | 'horizon'
> & {
  horizon?: Rounds;
  environment: Spec;
  policies: readonly Spec[];
};

export type PolicySpec = FullSpec & { label: string };

/** An experiment with every default filled in, and `auto` kept. */
export type FullExperiment = Omit<z.output<typeof experimentSchema>, 'environment' | 'policies' | 'horizon'> & {
  horizon: number;
  environment: FullSpec;
  policies: PolicySpec[];
};

/** Each policy's label: its own, or else its type, then type-2, type-3 and so on. */
export function labelsOf(policies: readonly unknown[]): string[] {
  const own = policies.map((policy) =>
    isRecord(policy) && typeof policy.label === 'string' ? policy.label : undefined,
  );
  const taken = new Set(own);
  return policies.map((policy, i) => {
    const type = String(isRecord(policy) ? policy.type : policy);
    let name = own[i] ?? type;
    for (let copy = 2; own[i] === undefined && taken.has(name); copy++) name = `${type}-${copy}`;
    taken.add(name);
    return name;
  });
}

function requireKnown(field: string, kind: string, given: readonly string[], entries: readonly CatalogueEntry[]): void {
  const names = entries.map(nameOf);
  const stray = given.find((name) => !names.includes(name));
  if (stray !== undefined) throw new ParamError(field, unknownName(kind, stray, names));
}

function allRounds(definition: EnvironmentDefinition, spec: FullSpec, files: Files): number {
  const rounds = under('environment', () =>
    definition.rounds?.(spec, { open: (name, most) => openData(files, name, most) }),
  );
  if (rounds === undefined)
    throw new ParamError('horizon', `all needs a data file, and ${spec.type} has no end. Give a number.`);
  if (rounds <= LIMITS.horizon) return rounds;
  throw new ParamError('horizon', `all comes to ${rounds} rounds, but at most ${LIMITS.horizon} are allowed.`);
}

export function checkExperiment(input: unknown, catalogue: Catalogue, files = NO_FILES): FullExperiment {
  const plain = validate(experimentSchema, input);
  const { definition, spec: environment } = under('environment', () =>
    checkSpec(catalogue.environments, 'environment', plain.environment),
  );
  const unset = Object.entries(definition.defaults ?? {}).filter(
    ([field]) => Reflect.get(input as object, field) === undefined,
  );
  const given: typeof plain = { ...plain, ...Object.fromEntries(unset) };
  const labels = labelsOf(given.policies);
  const policies = given.policies.map((policy, i) =>
    under(`policies.${i + 1}`, () => {
      const twin = labels.indexOf(labels[i]);
      if (twin < i)
        throw new ParamError('label', `${JSON.stringify(labels[i])} is also the label of policy ${twin + 1}.`);
      return { ...checkSpec(catalogue.policies, 'policy', policy, POLICY_FIELDS).spec, label: labels[i] };
    }),
  );
  requireKnown('regret', 'regret notion', given.regret, catalogue.regrets);
  requireKnown('curves', 'curve', given.curves, catalogue.metrics);
  const horizon = given.horizon === 'all' ? allRounds(definition, environment, files) : given.horizon;
  return {
    ...given,
    environment,
    policies,
    horizon,
    regret: [...new Set(given.regret)],
    curves: [...new Set(given.curves)],
  };
}

/** The rounds at which curves are read. The last round is always one. */
export function checkpointRounds({ checkpoints, horizon }: FullExperiment): number[] {
  if (typeof checkpoints === 'number') {
    const count = Math.min(checkpoints, horizon);
    if (count > LIMITS.curvePoints)
      throw new ParamError('checkpoints', `got ${count}, but at most ${LIMITS.curvePoints} are allowed.`);
    return Array.from({ length: count }, (_, i) => Math.ceil(((i + 1) * horizon) / count));
  }
  const rounds = Array.isArray(checkpoints) ? checkpoints : expandRange(checkpoints).map(Math.round);
  const outside = rounds.find((round) => round < 1 || round > horizon);
  if (outside !== undefined)
    throw new ParamError('checkpoints', `has round ${outside}, but the rounds are 1 to ${horizon}.`);
  return [...new Set([...rounds, horizon])].sort((a, b) => a - b);
}
