import { z } from 'zod';
import { nonNegative, positive, probability, real } from '../params/schemas.ts';
import { type Axis, axis, param, type Random, table, type Tensor, where } from '../tensor/index.ts';
import { dot, normalized } from './matrix.ts';
import { drawBeta } from './samplers.ts';

const MOST_CHOICES = 4096;

const sharedForms = (value: z.ZodNumber) =>
  [
    value,
    z.strictObject({
      uniform: z
        .tuple([value, value])
        .refine(([low, high]) => low <= high, 'must be [low, high], with low at most high.'),
    }),
    z.strictObject({ beta: z.tuple([positive, positive]) }),
    z
      .strictObject({ choice: z.array(value).min(1).max(MOST_CHOICES), weights: z.array(nonNegative).optional() })
      .refine(({ choice, weights }) => !weights || (weights.length === choice.length && weights.some((w) => w > 0)), {
        path: ['weights'],
        message: 'must have one weight for each choice, and not all of them 0.',
      }),
  ] as const;

/** A number, or a distribution on [0, 1]. */
export const unitDistribution = z.union(sharedForms(probability));
export const realDistribution = z.union([
  ...sharedForms(real),
  z.strictObject({ normal: z.tuple([real, nonNegative]) }),
]);
export type Distribution = z.output<typeof realDistribution>;

export interface FiniteDistribution {
  readonly values: readonly number[];
  readonly weights: readonly number[];
}

/** The values and probabilities of a distribution that has finitely many. */
export function finiteForm(distribution: Distribution): FiniteDistribution | undefined {
  if (typeof distribution === 'number') return { values: [distribution], weights: [1] };
  if (!('choice' in distribution)) return undefined;
  const { choice, weights = choice.map(() => 1) } = distribution;
  return { values: choice, weights: normalized(weights) };
}

export function momentsOf(distribution: Distribution): { mean: number; variance: number } {
  if (typeof distribution === 'number' || 'choice' in distribution) {
    const { values, weights } = finiteForm(distribution) as FiniteDistribution;
    const possible = values.filter((_, i) => weights[i] > 0);
    if (possible.every((value) => value === possible[0])) return { mean: possible[0], variance: 0 };
    const mean = dot(values, weights);
    return {
      mean,
      variance: dot(
        values.map((value) => (value - mean) ** 2),
        weights,
      ),
    };
  }
  if ('normal' in distribution) return { mean: distribution.normal[0], variance: distribution.normal[1] ** 2 };
  const [a, b] = 'uniform' in distribution ? distribution.uniform : distribution.beta;
  if ('uniform' in distribution) return { mean: (a + b) / 2, variance: (b - a) ** 2 / 12 };
  return { mean: a / (a + b), variance: (a * b) / (a + b) ** 2 / (a + b + 1) };
}

/** Values that span a distribution. A normal or Beta one's are taken at two standard deviations from its mean. */
export function endsOf(distribution: Distribution): readonly number[] {
  const finite = finiteForm(distribution);
  if (finite) return finite.values.filter((_, i) => finite.weights[i] > 0);
  const { mean, variance } = momentsOf(distribution);
  return pairOf(distribution, 'uniform') ?? [-2, 2].map((sds) => mean + sds * Math.sqrt(variance));
}

/** E |X - Y|, for two independent draws. For a Beta distribution it is that of a normal one with its variance. */
export function meanGap(distribution: Distribution): number {
  const [finite, uniform] = [finiteForm(distribution), pairOf(distribution, 'uniform')];
  if (uniform) return (uniform[1] - uniform[0]) / 3;
  if (!finite) return 2 * Math.sqrt(momentsOf(distribution).variance / Math.PI);
  const rising = finite.values.map((value, i) => [value, finite.weights[i]]).sort(([a], [b]) => a - b);
  let [gap, below] = [0, 0];
  for (let i = 1; i < rising.length; i++) {
    below += rising[i - 1][1];
    gap += 2 * below * (1 - below) * (rising[i][0] - rising[i - 1][0]);
  }
  return gap;
}

export function isWithinUnit(distribution: Distribution): boolean {
  if (typeof distribution === 'object' && 'beta' in distribution) return true;
  const ends =
    typeof distribution === 'object' && 'uniform' in distribution
      ? distribution.uniform
      : finiteForm(distribution)?.values;
  return ends?.every((value) => value >= 0 && value <= 1) ?? false;
}

const CONTINUOUS = {
  uniform: (random: Random, low: Tensor, high: Tensor) => high.sub(low).mul(random.uniform('value')).add(low),
  normal: (random: Random, mean: Tensor, sd: Tensor) => sd.mul(random.normal('value')).add(mean),
  beta: (random: Random, a: Tensor, b: Tensor, axes: Axis[]) => drawBeta(random, a, b, axes),
};

type Kind = keyof typeof CONTINUOUS;

const pairOf = (distribution: Distribution, kind: Kind): readonly number[] | undefined =>
  typeof distribution === 'object' ? (distribution as Partial<Record<Kind, number[]>>)[kind] : undefined;

/** Returns a sampler of independent values over the axes: all from one distribution, or each from its own, row-major. */
export function sampler(given: Distribution | readonly Distribution[], axes: Axis[]): (random: Random) => Tensor {
  const all = ([] as Distribution[]).concat(given);
  const own = Array.isArray(given) ? axes : [];
  const column = (pick: (one: Distribution) => number): Tensor =>
    own.length > 0 ? table(own, all.map(pick)) : param(pick(all[0]));
  const families = Object.entries(CONTINUOUS)
    .map(([kind, draw]) => ({ kind: kind as Kind, draw }))
    .filter(({ kind }) => all.some((one) => pairOf(one, kind)))
    .map(({ kind, draw }) => {
      const [first, second] = [0, 1].map((i) => column((one) => pairOf(one, kind)?.[i] ?? 1));
      const applies = column((one) => Number(pairOf(one, kind) !== undefined)).greater(0);
      return { applies, draw: (random: Random) => draw(random.child(kind, ...axes), first, second, axes) };
    });
  const finite = all.map(finiteForm);
  const drawFinite = finite.some(Boolean) ? finiteSampler(finite, own, axes) : undefined;
  const [drawRest, others] = drawFinite ? [drawFinite, families] : [families[0].draw, families.slice(1)];
  return (random) =>
    others.reduce((rest, { applies, draw }) => where(applies, draw(random), rest), drawRest(random)).broadcast(...axes);
}

function finiteSampler(all: (FiniteDistribution | undefined)[], own: Axis[], axes: Axis[]): (random: Random) => Tensor {
  const choices = axis(
    'choices',
    all.reduce((most, one) => Math.max(most, one?.values.length ?? 1), 1),
  );
  const padded = (key: keyof FiniteDistribution): Tensor =>
    table(
      [...own, choices],
      all.flatMap((one) => Array.from({ length: choices.size }, (_, i) => one?.[key][i] ?? 0)),
    );
  const values = padded('values');
  if (choices.size === 1) return () => values.at({ choices: 0 });
  const weights = padded('weights');
  return (random) => values.at({ choices: random.child('choice', ...axes).categorical('value', weights, choices) });
}
