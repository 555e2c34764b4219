import { z } from 'zod';
import { listInWords } from '../params/describe.ts';
import { COLOURS, DASHES, MARKERS } from './palette.ts';

const namesOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table & string)[];

/** Whether some LaTeX ends where it is put, and so cannot break the table or the figure around it. */
function isWholeLatex(source: string): boolean {
  const bare = source.replace(/\\./g, '');
  let depth = 0;
  for (const [brace] of bare.matchAll(/[{}]/g)) if ((depth += brace === '{' ? 1 : -1) < 0) return false;
  return depth === 0 && bare.split('$').length % 2 === 1 && !/[%&\\\p{Cc}]/u.test(bare);
}

export const stylesField = z.record(
  z.string(),
  z.strictObject({
    colour: z
      .string()
      .refine(
        (text) => Object.hasOwn(COLOURS, text) || /^#[\da-f]{6}$/i.test(text),
        `must be "#rrggbb", in quotes, or ${listInWords(namesOf(COLOURS))}.`,
      )
      .optional(),
    dash: z.enum(namesOf(DASHES)).optional(),
    marker: z.enum(MARKERS).optional(),
    tex: z
      .string()
      .min(1)
      .max(1000)
      .refine(isWholeLatex, 'must be LaTeX on one line, with its braces and $ signs in pairs, and no bare % or &.')
      .optional(),
  }),
);

/** By a policy's label: how it is drawn. */
export type Styles = z.output<typeof stylesField>;
