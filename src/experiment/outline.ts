import { regretCurves } from '../bandit/regret.ts';
import type { Knowledge } from '../bandit/round.ts';
import type { LogFacts } from '../environments/logs/facts.ts';
import type { CurveShape } from '../tensor/program.ts';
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
export const judgedCurves = (notions: readonly string[]): string[] =>
  notions.length > 0 ? notions.map((notion) => regretCurves(notion).regret) : ['expected-reward'];

/** The curves that results show, under the names that they have there. */
export const shownOf = <T>({ shownAs = {} }: Pick<Outline, 'shownAs'>, curves: Record<string, T>): Record<string, T> =>
  Object.fromEntries(
    Object.entries(curves).flatMap(([recorded, curve]) => {
      const name = Object.hasOwn(shownAs, recorded) ? shownAs[recorded] : recorded;
      return name === null ? [] : [[name, curve]];
    }),
  );
