import { z } from 'zod';
import { type Styles, stylesField } from '../experiment/styles.ts';
import { ParamError, unknownName, validate } from '../params/validate.ts';
import { type Looks, looksOf, policyOf } from './figures/looks.ts';
import { type SizeName, SIZES } from './figures/sizes.ts';

export const BANDS = ['ci', 'sd', 'iqr', 'none'] as const;
export type Band = (typeof BANDS)[number];

/** How results are shown. */
export interface Presentation {
  /** What the bands around curves show: the 95% confidence interval, which is the default, or the standard deviation. `iqr` draws medians with their quartiles, and needs `keepCurves`. */
  band?: Band;
  /** The width of the figures: `one-column`, the default, or `two-column`. */
  size?: SizeName;
  /** The labels of the policies to show, in their order. By default all. */
  policies?: readonly string[];
  /** By label: a policy's colour, dash, marker and LaTeX. These go before the experiment's own `styles`. */
  styles?: Styles;
}

export const checkPresentation = ({ band, size, policies, styles }: Presentation): Presentation =>
  validate(
    z.object({
      band: z.enum(BANDS).optional(),
      size: z.enum(Object.keys(SIZES) as SizeName[]).optional(),
      policies: z.array(z.string()).min(1).optional(),
      styles: stylesField.optional(),
    }),
    { band, size, policies, styles },
  );

/** The items that are asked for, in that order. A policy's name takes all its settings. */
export function chosen<T extends { label: string }>(items: readonly T[], { policies }: Presentation): T[] {
  if (!policies) return [...items];
  const named = policies.flatMap((name) => {
    const own = items.filter(({ label }) => label === name || policyOf(label) === name);
    if (own.length > 0) return own;
    throw new ParamError(
      'policies',
      unknownName('label', name, [...new Set(items.map(({ label }) => policyOf(label)))]),
    );
  });
  return [...new Set(named)];
}

/** A stored experiment is checked again, as its colours go into pictures. */
export const stylesIn = (experiment: { styles?: unknown }, { styles }: Presentation): Styles => ({
  ...stylesField.safeParse(experiment.styles).data,
  ...styles,
});

export const looksIn = (
  labels: readonly string[],
  experiment: { styles?: unknown },
  presentation: Presentation,
): Looks => looksOf(labels, stylesIn(experiment, presentation));
