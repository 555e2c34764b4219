// Engines round Math.log differently: for log 3, Node gives 1.0986122886681096 and Chromium 1.0986122886681098.
// A result shows every digit of an auto tuning, so tunings take this logarithm instead.

const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
/** A fit to log((1 + s) / (1 - s)) / s - 2, in powers of s²: the odd ones, and the even. */
const ODD = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const EVEN = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];
const LEAST_NORMAL = 2 ** -1022;

const bits = new DataView(new ArrayBuffer(8));

const polynomial = (coefficients: readonly number[], x: number): number =>
  coefficients.reduceRight((sum, coefficient) => coefficient + x * sum);

/** The natural logarithm by fdlibm's method, from arithmetic that is the same everywhere. It has Node 20's bits. */
export function ln(x: number): number {
  if (!(x > 0 && x < Infinity)) return x === 0 ? -Infinity : x > 0 ? x : NaN;
  const scaling = x < LEAST_NORMAL ? 54 : 0;
  bits.setFloat64(0, x * 2 ** scaling);
  const leading = bits.getInt32(0) & 0xfffff;
  const isPastRoot2 = Number(leading >= 0x6a09c);
  // x = 2^k (1 + f), where 1 + f is within a factor √2 of 1.
  const k = (bits.getInt32(0) >> 20) - 1023 - scaling + isPastRoot2;
  bits.setInt32(0, leading | ((1023 - isPastRoot2) << 20));
  const f = bits.getFloat64(0) - 1;
  const s = f / (2 + f);
  const square = s * s;
  const fourth = square * square;
  const rest = square * polynomial(ODD, fourth) + fourth * polynomial(EVEN, fourth);
  const half = 0.5 * f * f;
  const isTiny = ((leading + 2) & 0xfffff) < 3;
  const isLarge = leading >= 0x6147a && leading <= 0x6b851;
  const shortfall = isLarge
    ? half - (s * (half + rest) + k * LN2_LOW)
    : (isTiny ? f * f * (0.5 - (1 / 3) * f) : s * (f - rest)) - k * LN2_LOW;
  return k * LN2_HIGH - (shortfall - f);
}
