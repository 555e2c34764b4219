import { ModelError, type Tensor } from '../tensor/index.ts';
import type { Policy } from './policy.ts';
import type { Knowledge, Truth } from './round.ts';

/**
 * Gives a policy the oracle information that its `knows` declares, and throws on any other. So no oracle is ranked
 * unmarked.
 */
export function truthFor({ knows = [] }: Policy, means: Tensor, changes?: () => Tensor): Truth {
  const requireKnowledge = (field: string, needed: Knowledge): void => {
    if (!knows.includes(needed))
      throw new ModelError(`a policy that reads truth.${field} must have knows: ['${needed}']`);
  };
  return {
    get means() {
      requireKnowledge('means', 'true means');
      return means;
    },
    get changes() {
      requireKnowledge('changes', 'change times');
      if (!changes) throw new ModelError('truth.changes depends on the pull, so only learn() can read it');
      return changes();
    },
  };
}
