import { InputError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { showValue } from '../params/validate.ts';
import { costOf, type Span } from './unit.ts';

/** Shard `index` of `count`, from 1. */
export interface Shard {
  readonly index: number;
  readonly count: number;
}

export const WHOLE: Shard = { index: 1, count: 1 };

export function parseShard(text: string): Shard {
  const [index, count] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  if (index >= 1 && index <= count && count <= LIMITS.shards) return { index, count };
  throw new InputError(
    `--shard: got ${showValue(text)}, but it must be I/N with I from 1 to N, such as 2/8, and N at most ${LIMITS.shards}.`,
  );
}

/** Lays the spans end to end and cuts them into equal costs, as nearly as blocks allow. It depends on nothing but the spans. */
export function sliceFor(spans: readonly Span[], { index, count }: Shard): { slice: Span; of: Span }[] {
  if (count === 1) return spans.map((span) => ({ slice: span, of: span }));
  const total = costOf(spans);
  let before = 0;
  return spans.flatMap((span) => {
    const { unit, from, to } = span;
    const cut = (shards: number): number => {
      const trials = Math.round(((total * shards) / count - before) / unit.cost);
      if (shards === count || trials >= to - from) return to;
      const { blockTrials = 1 } = unit;
      return Math.min(to, from + blockTrials * Math.max(0, Math.round(trials / blockTrials)));
    };
    const slice = { unit, from: cut(index - 1), to: cut(index) };
    before += costOf([span]);
    return slice.from < slice.to ? [{ slice, of: span }] : [];
  });
}
