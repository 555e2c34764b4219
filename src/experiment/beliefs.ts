import type { BanditFacts } from '../bandit/facts.ts';
import type { Policy } from '../bandit/policy.ts';
import type { PolicyOutline } from './outline.ts';
import { valuesOf } from './revision.ts';

/** What `auto` tunings go by: the field that gives it, the fact that it should equal, and how to say it. */
const TUNED_BY = [
  {
    knowledge: 'number of changes',
    field: 'changes',
    fact: 'changes',
    words: (count: number) => `${count} change${count === 1 ? '' : 's'}`,
  },
  {
    knowledge: 'variation budget',
    field: 'budget',
    fact: 'variation',
    words: (size: number) => `a variation of ${size}`,
  },
] as const;

/**
 * Sorts the numbers that a policy's tunings go by: it `knows` those that are true of the environment, and `assumes` the
 * rest.
 */
export function beliefsOf(
  { knows = [], resolved }: Policy,
  environment: BanditFacts,
): Pick<PolicyOutline, 'knows' | 'assumes'> {
  const [told, assumes] = [new Set(knows), new Set<string>()];
  for (const { knowledge, field, fact, words } of TUNED_BY.filter(({ knowledge }) => told.has(knowledge))) {
    const truth = environment[fact] ?? (environment.changes === 0 ? 0 : NaN);
    const used = valuesOf(field, resolved).filter((value) => typeof value === 'number');
    const untrue = used.filter((value) => !(Math.abs(value - truth) <= 1e-3 * truth * Number(fact === 'variation')));
    for (const value of untrue) assumes.add(words(value));
    if (used.length > 0 && untrue.length === used.length) told.delete(knowledge);
  }
  return { knows: [...told], ...(assumes.size > 0 && { assumes: [...assumes] }) };
}
