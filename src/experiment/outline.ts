import { regretCurves } from '../bandit/regret.ts';
import type { Knowledge } from '../bandit/round.ts';
import type { LogFacts } from '../environments/logs/facts.ts';
import { ParamError, showValue, unknownName } from '../params/validate.ts';
import type { CurveShape } from '../tensor/program.ts';
import { type Objective, objectiveOf } from './objective.ts';
import type { FullExperiment } from './schema.ts';

export interface PolicyOutline {
  readonly label: string;
  /** Its parameters, with `auto` worked out. */
  readonly resolved: Readonly<Record<string, unknown>>;
  readonly knows: readonly Knowledge[];
  readonly assumes?: readonly string[];
  /** The curves, in the order in which their sums are stored. Scalar curves come first. */
  readonly curves: readonly CurveShape[];
  /** How far one trial's regret can lie from another's: 0 if it takes no draw, and null if there is no bound. */
  readonly regretRange: number | null;
  /** Whether the policy, the environment or a curve comes from a plugin. */
  readonly usesPlugins: boolean;
}

/** All that a result needs besides its trials. It is plain data, so a store keeps it, and merges with no model. */
export interface Outline {
  readonly experiment: FullExperiment;
  /** Stores of 0.2.0 and earlier lack it. */
  readonly armCount?: number;
  readonly armNames?: readonly string[];
  /** The first round after each jump of a schedule that has a few. */
  readonly changeRounds?: readonly number[];
  readonly log?: LogFacts;
  /** The recorded curves that results show under another name, or with null do not show. */
  readonly shownAs?: Readonly<Record<string, string | null>>;
  readonly notices: readonly string[];
  /** In a sweep: the regret notions that the environment cannot have, each with the reason. */
  readonly missingRegrets: Readonly<Record<string, string>>;
  readonly policies: readonly PolicyOutline[];
}

export const measuredRegrets = ({
  experiment,
  missingRegrets,
}: Pick<Outline, 'experiment' | 'missingRegrets'>): string[] =>
  experiment.regret.filter((notion) => !Object.hasOwn(missingRegrets, notion));

/** The curves that have one value a trial. Their final values are kept trial by trial. */
export const scalarCurves = (curves: readonly CurveShape[]): string[] =>
  curves.filter(({ shape }) => shape.length === 0).map(({ name }) => name);

/** The curves whose final intervals a precision is about. */
export const judgedCurves = (notions: readonly string[], objective?: Objective): string[] =>
  objective
    ? [objective.curve]
    : notions.length > 0
      ? notions.map((notion) => regretCurves(notion).regret)
      : ['expected-reward'];

/** Refuses an objective that some policy's trials do not measure. */
export function requireObjective({ experiment, log, missingRegrets, policies }: Outline): void {
  const objective = objectiveOf(experiment);
  if (!objective) return;
  const { curve, sign } = objective;
  if (log && (curve !== 'reward' || sign < 0))
    throw new ParamError(
      'objective',
      "cannot go with a log: only the reward rate has an interval with the log's own noise.",
    );
  const regrets = measuredRegrets({ experiment, missingRegrets }).map((notion) => regretCurves(notion).regret);
  for (const { label, curves } of policies) {
    const known = [...new Set([...scalarCurves(curves), ...(sign < 0 ? regrets : [])])];
    if (!known.includes(curve))
      throw new ParamError(
        'objective',
        `for ${showValue(label)}, ${unknownName('curve', curve, known)} A metric's curve needs its name in curves, and a regret its notion in regret.`,
      );
  }
}

/** The curves that results show, under the names that they have there. */
export const shownOf = <T>({ shownAs = {} }: Pick<Outline, 'shownAs'>, curves: Record<string, T>): Record<string, T> =>
  Object.fromEntries(
    Object.entries(curves).flatMap(([recorded, curve]) => {
      const name = Object.hasOwn(shownAs, recorded) ? shownAs[recorded] : recorded;
      return name === null ? [] : [[name, curve]];
    }),
  );
