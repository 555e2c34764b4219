import type { JsonSchema } from '../params/describe.ts';

const IN_A_DECADE = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];

const tidy = (value: number): number => Number(value.toPrecision(12));

const evenly = (from: number, step: number, count: number): number[] =>
  Array.from({ length: count }, (_, i) => tidy(from + i * step));

/** From 10^first to 10^last, at about equal ratios. */
const decades = (first: number, last: number): number[] => [
  ...evenly(first, 1, last - first).flatMap((power) => IN_A_DECADE.map((factor) => tidy(factor * 10 ** power))),
  10 ** last,
];

/** Rates matter near 0, and discounts near 1. */
const NEAR_AN_END = [0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03];
const SHARES = [...NEAR_AN_END, ...evenly(0.05, 0.05, 19), ...NEAR_AN_END.map((gap) => tidy(1 - gap)).reverse()];

/** Some stops with one more value among them, and round steps up to it if it is beyond them all. */
export function stopsThrough(stops: readonly number[], value: number): number[] {
  const last = stops[stops.length - 1];
  const steps =
    value > last ? decades(0, Math.ceil(Math.log10(value))).filter((stop) => stop > last && stop < value) : [];
  return [...new Set([...stops, ...steps, value])].sort((a, b) => a - b);
}

/** Round values for a slider, over the range that people try. Not all of them need be allowed. */
export function sliderStops({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonSchema): number[] {
  const least = Number(minimum ?? exclusiveMinimum ?? -Infinity);
  const most = Number(maximum ?? exclusiveMaximum ?? Infinity);
  // Rounds and trials run to thousands, and what has a low limit, such as arms, is dear long before that.
  if (type === 'integer') return [...evenly(0, 1, 10), ...decades(1, most > 1e5 ? 5 : 3)];
  if (least < 0) return evenly(-20, 1, 41).map((tenths) => tenths / 10);
  return most <= 1 ? SHARES : [0, ...decades(-2, 2)];
}
