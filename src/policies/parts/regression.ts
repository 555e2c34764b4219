// Ridge regressions of rewards on what was shown: V = ridge I + sum w x xᵀ, and theta = V⁻¹ sum w r x.
import { unspread } from '../../bandit/complete.ts';
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback } from '../../bandit/round.ts';
import { atArm } from '../../inference/per-arm.ts';
import { anywhere } from '../../tensor/control.ts';
import {
  accumulate,
  accumulateReversibly,
  along,
  type Axis,
  axis,
  changedAt,
  cholesky,
  constant,
  identity,
  intZeros,
  iota,
  mapState,
  type Operand,
  outer,
  param,
  type RunningSum,
  runningSum,
  setSumAt,
  solveLower,
  type State,
  stateAt,
  sumAt,
  Tensor,
  twinOf,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { discounting, nextSlot, windowRing } from './memory.ts';

/** What there is to regress on. Without features or a context, each arm has a model of one constant. */
export function designOf({ arms, environment: { shows } }: PolicySetting) {
  const coordinates = shows?.features ?? shows?.context ?? axis('features', 1);
  const isShared = shows?.features !== undefined;
  const vectors = ({ observation }: Decision): Tensor =>
    observation?.features ?? observation?.context ?? constant(1).broadcast(coordinates);
  const models = isShared ? [] : [arms];
  return {
    coordinates,
    /** The axes along which there are separate models. */
    models,
    vector: [...models, coordinates],
    matrix: [...models, coordinates, twinOf(coordinates)],
    /** Each arm's x, or the one that they share. */
    vectors,
    pulled: (feedback: Feedback): Tensor => atArm(vectors(feedback), feedback.arm),
    /** Changes the model that an arm belongs to. */
    changing: <S extends State>(state: S, arm: Tensor, change: (own: S) => S): S =>
      isShared ? change(state) : changedAt(state, arms, arm, change),
    /** The models that go when these arms are forgotten. */
    lost: (forgotten: Tensor): Tensor => (isShared ? anywhere(unspread(forgotten)) : forgotten),
  };
}

export type Design = ReturnType<typeof designOf>;

export interface Fit {
  /** The lower triangular L with L Lᵀ = V. */
  readonly factor: Tensor;
  /** L⁻¹ sum w r x, so theta is L⁻ᵀ times this. */
  readonly whitened: Tensor;
  /** Under a discount: the Cholesky factor of ridge I + sum w² x xᵀ. */
  readonly squared?: Tensor;
}

export interface Regression<S extends State = State>
  extends Required<Pick<Policy<S>, 'forget'>>, Pick<Policy<S>, 'skip'> {
  init(): S;
  /** Takes in a sample: this x, and the feedback's reward. */
  add(state: S, feedback: Feedback, x: Tensor): S;
  fit(state: S): Fit;
}

type Factored = { factor: RunningSum; whitened: RunningSum };

/**
 * Keeps L itself, and takes in each sample by plane rotations. L spans half the digits that V does, so nearly collinear
 * features are safe; and each rotation is a compensated step, so late samples still count.
 */
export function regressionOnAll(design: Design, ridge: number): Regression<Factored> {
  const { coordinates } = design;
  const init = (): Factored => ({
    factor: runningSum(zeros(...design.matrix).add(identity(coordinates).mul(param(Math.sqrt(ridge))))),
    whitened: runningSum(design.vector),
  });
  const rotatedIn = (model: Factored, sample: Tensor, reward: Tensor): Factored =>
    along(coordinates, { model, x: sample, r: reward }, ({ model: { factor, whitened }, x, r }, j) => {
      const [row, column] = [{ [coordinates.name]: j }, { [twinOf(coordinates).name]: j }];
      const [old, oldWhitened] = [sumAt(factor, column), sumAt(whitened, row)];
      const [diagonal, own] = [old.value.at(row), x.at(row)];
      const length = diagonal.square().add(own.square()).sqrt();
      const inverse = length.reciprocal();
      const [sine, cosine] = [own.mul(inverse), diagonal.mul(inverse)];
      const versine = sine.mul(own.div(length.add(diagonal)));
      const turned = (sum: RunningSum, added: Tensor): RunningSum =>
        accumulate(sum, added.mul(sine).sub(sum.value.mul(versine)));
      const isAbove = iota(coordinates).less(j);
      return {
        model: {
          factor: setSumAt(
            factor,
            column,
            mapState(turned(old, x), (part) => where(isAbove, 0, part)),
          ),
          whitened: setSumAt(whitened, row, turned(oldWhitened, r)),
        },
        x: x.mul(cosine).sub(old.value.mul(sine)),
        r: r.mul(cosine).sub(oldWhitened.value.mul(sine)),
      };
    }).model;
  return {
    init,
    add: (state, { arm, reward }, x) => design.changing(state, arm, (own) => rotatedIn(own, x, reward)),
    forget: (state, forgotten) => whereState(design.lost(forgotten), init(), state),
    fit: ({ factor, whitened }) => ({ factor: factor.value, whitened: whitened.value }),
  };
}

type Sums = { gram: RunningSum; moment: RunningSum };

/** Only the lower triangle of x xᵀ is kept. */
const lowerOuter = (x: Tensor, coordinates: Axis): Tensor =>
  where(iota(coordinates).less(iota(twinOf(coordinates))), 0, outer(x, x, coordinates));

/** Where samples fade or leave, V is factored afresh in each round, so no error builds up. */
function fitOf({ gram, moment }: Sums, { coordinates }: Design, ridge: Tensor): Fit {
  const factor = cholesky(gram.value.add(identity(coordinates).mul(ridge)), coordinates, ridge);
  return { factor, whitened: solveLower(factor, moment.value, coordinates) };
}

type Windowed = { sums: Sums; past: Record<'x' | 'reward' | 'arm', Tensor>; oldest: Tensor; since: Tensor };

/** A sample leaves 48-bit sums as the very numbers that it entered as. */
export function regressionInWindow(
  setting: PolicySetting,
  design: Design,
  ridge: number,
  window: number,
): Regression<Windowed> {
  const { coordinates } = design;
  const { ring, leaver } = windowRing(setting, window);
  const penalty = param(ridge);
  const empty = (): Sums => ({ gram: runningSum(design.matrix), moment: runningSum(design.vector) });
  const adding = (sums: Sums, { x, reward, arm }: Windowed['past'], weight: Operand): Sums =>
    design.changing(sums, arm, ({ gram, moment }) => ({
      gram: accumulateReversibly(gram, lowerOuter(x, coordinates).mul(weight)),
      moment: accumulateReversibly(moment, x.mul(reward).mul(weight)),
    }));
  function moved({ sums, past, oldest, since }: Windowed, sample: Windowed['past'], feedback: Feedback): Windowed {
    const { slot, round } = leaver(oldest, feedback);
    const leaving = stateAt(past, ring, slot);
    const isGone = round.less(atArm(since, leaving.arm));
    return {
      sums: adding(adding(sums, leaving, where(isGone, 0, -1)), sample, 1),
      past: zipStates(past, sample, (all, _, own) => all.setAt({ [ring.name]: oldest }, own)),
      oldest: nextSlot(oldest, ring),
      since,
    };
  }
  return {
    init: () => ({
      sums: empty(),
      past: { x: zeros(ring, coordinates), reward: zeros(ring), arm: intZeros(ring) },
      oldest: intZeros(),
      since: intZeros(...design.models),
    }),
    add: (state, feedback, x) => moved(state, { x, reward: feedback.reward, arm: feedback.arm }, feedback),
    skip: (state, feedback) => moved(state, { x: zeros(coordinates), reward: zeros(), arm: intZeros() }, feedback),
    forget: (state, forgotten, round) => ({
      ...state,
      ...whereState(
        design.lost(forgotten),
        { sums: empty(), since: round.add(1) },
        { sums: state.sums, since: state.since },
      ),
    }),
    fit: ({ sums }) => fitOf(sums, design, penalty),
  };
}

type Discounted = Sums & { squares: RunningSum };

export function discountedRegression(design: Design, ridge: number, discount: number): Regression<Discounted> {
  const { coordinates } = design;
  const penalty = param(ridge);
  const [once, twice] = [discounting(discount), discounting(discount ** 2)];
  const init = (): Discounted => ({
    gram: runningSum(design.matrix, once),
    moment: runningSum(design.vector, once),
    squares: runningSum(design.matrix, twice),
  });
  function moved({ gram, moment, squares }: Discounted, feedback: Feedback, x: Tensor): Discounted {
    const adding = (increment: Tensor) => (sums: Tensor) =>
      design.changing(sums, feedback.arm, (own) => own.add(increment));
    return {
      gram: once.step(gram, feedback, adding(lowerOuter(x, coordinates))),
      moment: once.step(moment, feedback, adding(x.mul(feedback.reward))),
      squares: twice.step(squares, feedback, adding(lowerOuter(x, coordinates))),
    };
  }
  return {
    init,
    add: moved,
    skip: (state, feedback) => moved(state, feedback, zeros(coordinates)),
    forget: (state, forgotten) => whereState(design.lost(forgotten), init(), state),
    fit: (state) => ({
      ...fitOf(state, design, penalty),
      squared: cholesky(state.squares.value.add(identity(coordinates).mul(penalty)), coordinates, penalty),
    }),
  };
}
