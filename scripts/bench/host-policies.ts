import { execFileSync } from 'node:child_process';
import { defineHostPolicy, simulate, z } from '../../src/index.ts';
import { type BenchOptions, printTable } from '../measure.ts';
import { scriptFile } from '../workloads.ts';

const TRIALS = 4096;
const HORIZONS = [1000, 20_000];

const idle = defineHostPolicy({
  type: 'idle',
  summary: 'Takes its feedback, and always pulls the first arm.',
  params: z.object({}),
  create(_, { trials }) {
    const arms = new Int32Array(trials);
    return { choose: () => arms, learn: () => undefined };
  },
});

async function benchRound(repeat: number): Promise<void> {
  const [environment, horizon] = [{ type: 'bernoulli', means: { uniform: [0, 1] }, arms: 10 }, 5000];
  const rows: string[][] = [];
  for (const backend of ['native', 'wasm'] as const) {
    let best = Infinity;
    for (let pass = 0; pass < repeat; pass++) {
      const experiment = { environment, policies: ['idle'], horizon, trials: TRIALS };
      best = Math.min(best, (await simulate(experiment, { plugins: [idle], backend })).timing.simulateSeconds);
    }
    rows.push([backend, ((1e6 * best) / horizon).toFixed(0)]);
  }
  printTable(
    `A round of ${TRIALS} trials, for a policy in JavaScript that does nothing`,
    ['backend', 'microseconds'],
    rows,
  );
}

type Timed = Record<'bare' | 'native' | 'wasm', { seconds: number; call: number; regret: number; se: number }>;

function benchNumpy(python: string, repeat: number): void {
  const env = {
    ...process.env,
    PYTHONPATH: scriptFile('../python/src'),
    DRIFTARM_COMMAND: `"${process.execPath}" "${scriptFile('../dist/cli/main.js')}"`,
  };
  const rows = HORIZONS.flatMap((horizon) => {
    const args = [scriptFile('peers/numpy_ucb.py'), String(horizon), String(repeat)];
    const { bare, ...backends } = JSON.parse(execFileSync(python, args, { env, encoding: 'utf8' })) as Timed;
    return Object.entries(backends).map(([backend, { seconds, call, regret, se }]) => {
      if (Math.abs(regret - bare.regret) > 4 * Math.hypot(se, bare.se)) process.exitCode = 1;
      const shares = [seconds, call].map((own) => `${((100 * bare.seconds) / own).toFixed(0)}%`);
      return [String(horizon), backend, bare.seconds.toFixed(2), ...shares];
    });
  });
  const header = ['rounds', 'backend', 'bare loop, seconds', 'speed while simulating', 'speed of the whole call'];
  printTable(`A NumPy UCB on ${TRIALS} trials of 10 arms, against the same class in a bare loop`, header, rows);
}

/** What it costs to stop a kernel each round. The second table needs a Python with NumPy and pandas. */
export async function benchHostPolicies({ repeat, python }: BenchOptions): Promise<void> {
  await benchRound(repeat);
  if (python !== undefined) benchNumpy(python, repeat);
}
