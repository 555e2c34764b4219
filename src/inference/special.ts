/** ln Gamma(x) for x > 0: Stirling's series, after raising x above 12. */
function logGamma(x: number): number {
  if (x < 12) return logGamma(x + 1) - Math.log(x);
  const series = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188].reduce(
    (sum, term, i) => sum + term / x ** (2 * i + 1),
    0,
  );
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}

/** P(Beta(a, b) <= x), by its hypergeometric series on whichever side converges. */
export function betaCdf(x: number, a: number, b: number): number {
  if (x <= 0 || x >= 1) return Number(x >= 1);
  const lowerTail = (y: number, p: number, q: number): number => {
    let sum = 0;
    for (let n = 0, term = 1; term > 1e-17 * sum; term *= (y * (p + q + n)) / (p + ++n)) sum += term;
    return (sum / p) * Math.exp(p * Math.log(y) + q * Math.log1p(-y) + logGamma(p + q) - logGamma(p) - logGamma(q));
  };
  return x <= (a + 1) / (a + b + 2) ? lowerTail(x, a, b) : 1 - lowerTail(1 - x, b, a);
}

/** P(N(0, 1) <= z), to 1e-15 absolute. */
export function normalCdf(z: number): number {
  if (!(Math.abs(z) < 8.5)) return Number(z > 0);
  let sum = 0;
  for (let n = 1, term = z; Math.abs(term) > 1e-17; term *= (z * z) / (n += 2)) sum += term;
  return 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

/** The entropy of a distribution, in nats. */
export const entropy = (probabilities: readonly number[]): number =>
  probabilities.reduce((sum, p) => (p > 0 ? sum - p * Math.log(p) : sum), 0);
