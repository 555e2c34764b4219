import { type Axis, constant, type Random, sizeOf, type Tensor, where, zeros } from '../../tensor/index.ts';
import { UNIFORM_STEP } from '../../tensor/random.ts';
import { tiersOver, type Tree } from './tiers.ts';

/** Measured on a CPU. A wider top row takes longer to read than one more tier takes to walk. */
const WIDEST_ROW = 24;

/** The arms' weights are the leaves, and every other node has the sum of its children. */
export type WeightSums = Tree<Tensor>;

/**
 * Weights from which an arm is drawn, and of which one is changed, in time that grows as the logarithm of the number of
 * arms. Each sum is made again from its two halves, so no rounding builds up.
 */
export function sumTree(arms: Axis) {
  const tiers = tiersOver<Tensor, Tensor>(arms.size, WIDEST_ROW, { pack: (sum) => sum, unpack: (sum) => sum });
  const add = (own: Tensor, sibling: Tensor): Tensor => own.add(sibling);

  /** With all the weights replaced, if a condition that seldom holds does. */
  const setAllIf = (condition: Tensor, sums: WeightSums, weights: Tensor): WeightSums =>
    tiers.rebuiltIf(condition, sums, (arm) => where(arm.less(sizeOf(arms)), weights.at(arm), 0), add);

  const total = ({ top }: WeightSums): Tensor => top.cumSum().at(sizeOf(tiers.top).sub(1));

  return {
    setAllIf,
    init: (weights: Tensor): WeightSums => setAllIf(constant(true), tiers.filledWith(zeros()), weights),
    total,
    weightOf: ({ below }: WeightSums, arm: Tensor): Tensor => below.at(arm),
    set: (sums: WeightSums, arm: Tensor, weight: Tensor): WeightSums => tiers.withLeaf(sums, arm, weight, add).tree,

    /** An arm, drawn in proportion to the weights. Its probability is right to within 2^-22. */
    draw(sums: WeightSums, random: Random): Tensor {
      const { top, below } = sums;
      // Each step has a draw of its own, so that a light block's arms are told apart as finely as a heavy one's.
      const open = (name: string): Tensor => random.uniform(name).add(UNIFORM_STEP / 2);
      const block = top
        .cumSum()
        .less(open('block').mul(total(sums)))
        .sum();
      const point = open('within').mul(top.at(block));
      const { leaf } = tiers.descend(block, point, (rest, left) => {
        const goesRight = rest.greaterEqual(below.at(left));
        return { goesRight, carry: () => where(goesRight, rest.sub(below.at(left)), rest) };
      });
      // Rounding can take the point past the last arm.
      return leaf.minimum(sizeOf(arms).sub(1));
    },
  };
}
