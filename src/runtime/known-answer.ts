import { RunError } from '../common/errors.ts';
import { axis, param, zeros } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import { streamOf, UNIFORM_STEP } from '../tensor/random.ts';
import type { Backend, PhiloxKey } from './backend.ts';
import { philox } from './philox.ts';

const KEY: PhiloxKey = [0xa4093822, 0x299f31d0];
const TRIALS = 77;
const ROUNDS = 12;
const CELLS = 19;
const DECAY = Math.fround(0.7);

/** Draws, multiplies and adds, divides, inverts, takes a root, and reads and writes memory at indices of each trial's own. */
function knownProgram() {
  const builder = new ProgramBuilder();
  const cells = axis('cells', CELLS);
  const { state } = builder.scan(ROUNDS, { level: zeros(), heights: zeros(cells) }, ({ level, heights }, round) => {
    const u = builder.random('check', round).uniform('u');
    const next = level
      .mul(param(DECAY))
      .add(u.div(level.add(1)).sqrt())
      .add(u.add(3).reciprocal());
    return { level: next, heights: heights.addAt(u.mul(CELLS).toInt(), next) };
  });
  return builder.finish({ tallest: state.heights.max().add(state.level) }, [ROUNDS]);
}

/** The same in JavaScript, rounding to float32 after every step. */
function expectedValue(trial: number): number {
  const f = Math.fround;
  const heights = new Float32Array(CELLS);
  let level = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const words = Uint32Array.of(trial, 0, round >> 2, streamOf('check/u/uniform'));
    philox(words, KEY);
    const u = (words[round & 3] & 0x7fffff) * UNIFORM_STEP;
    level = f(f(f(level * DECAY) + f(Math.sqrt(f(u / f(level + 1))))) + f(1 / f(u + 3)));
    heights[Math.trunc(f(u * CELLS))] += level;
  }
  return f(Math.max(...heights) + level);
}

/** Throws unless the backend gets a small program right: to the bit if it is fused, and to 1e-5 on tfjs. */
export async function checkKnownAnswer(
  backend: Pick<Backend, 'info' | 'prepare' | 'run'>,
  expectedTrials?: number,
): Promise<void> {
  const program = knownProgram();
  await backend.prepare([program], undefined, expectedTrials);
  const keep = { fromSlot: 0, slots: 1, trials: TRIALS };
  const [{ sums, kept }] = await backend.run([{ program, key: KEY, firstTrial: 0, trials: TRIALS, keep }]);
  const expected = Array.from({ length: TRIALS }, (_, trial) => expectedValue(trial));
  const pairs = [
    ...expected.map((value, trial) => [kept[trial], value]),
    [sums.moments(0).mean, expected.reduce((a, b) => a + b) / TRIALS],
  ];
  const tolerance = backend.info.name === 'tfjs' ? 1e-5 : 0;
  const wrong = pairs.find(([got, wanted]) => !(Math.abs(got - wanted) <= tolerance * wanted));
  if (!wrong) return;
  throw new RunError(
    `${backend.info.device} failed the known-answer check: it computed ${wrong[0]} where ${wrong[1]} is right. ` +
      'Its results cannot be trusted. Update the driver or compiler, or choose another --backend.',
  );
}
