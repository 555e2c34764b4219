export const PROPERTIES = ['stationary', 'exchangeable', 'stronglyStationary'] as const;
export type Property = (typeof PROPERTIES)[number];

/** That an arm's reward in a round is above a level, or, with no level, is 1. Arms and rounds are from 1. */
export interface Condition {
  readonly arm: number;
  readonly round: number;
  readonly above?: number;
}

/** That all of its conditions hold. They are in the order of their rounds. */
export type Event = readonly Condition[];

/** Two events that a property says are equally likely. For equivalence, the second is in the other bandit. */
export type Comparison = readonly [Event, Event];

/** The evidence for a "no". */
export interface Witness {
  /** The evidence as a sentence. */
  readonly text: string;
  readonly events: Comparison;
  readonly probabilities: readonly [number, number];
  /** From a Monte Carlo test, before Holm's correction. */
  readonly pValue?: number;
}

/** Whether a bandit has a property, and how that is known. */
export interface Verdict {
  /** A Monte Carlo test never says `yes`. */
  readonly verdict: 'yes' | 'no' | 'no-violation-found' | 'not-applicable';
  readonly method: 'exact' | 'monte-carlo';
  readonly witness: Witness | null;
  /** Why, where no witness says it. */
  readonly reason?: string;
}

function describeEvent(event: Event): string {
  const parts = event.map(
    ({ arm, round, above }) =>
      `arm ${arm} pays ${above === undefined ? '1' : `over ${Number(above.toPrecision(7))}`} in round ${round}`,
  );
  return `P(${parts.join(' and ')})`;
}

export function witnessOf(
  events: Comparison,
  probabilities: readonly [number, number],
  acrossBandits: boolean,
): Witness {
  let digits = 4;
  while (digits < 16 && probabilities[0].toPrecision(digits - 1) === probabilities[1].toPrecision(digits - 1)) digits++;
  const [first, second] = probabilities.map((p) => Number(p.toPrecision(digits)));
  const text = acrossBandits
    ? `${describeEvent(events[0])} = ${first} here, but ${second} in the other bandit.`
    : `${describeEvent(events[0])} = ${first}, but ${describeEvent(events[1])} = ${second}.`;
  return { text, events, probabilities };
}

/** A property, after the weaker ones that it implies. */
export const impliedBy = (property: Property): Property[] => PROPERTIES.slice(0, PROPERTIES.indexOf(property) + 1);
