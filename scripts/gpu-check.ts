import yargs from 'yargs';
import { messageOf } from '../src/common/errors.ts';
import { catalogueCases } from '../src/node/catalogue-cases.ts';
import { compareWithWasm } from '../src/node/doctor.ts';
import { chooseBackend } from '../src/runtime/choose.ts';
import { usableCores } from '../src/runtime/host/machine.ts';
import { fastest, measure, measurePython, millions, printTable, requireAgreement, runForJson } from './measure.ts';
import { ALL_WORKLOADS, loadWorkload, MANY_ARM_WORKLOADS, WORKLOADS } from './workloads.ts';

const { python, trials } = yargs(process.argv.slice(2))
  .option('python', {
    type: 'string',
    default: process.env.DRIFTARM_PYTHON ?? 'python3',
    describe: 'A Python that has JAX',
  })
  .option('trials', { type: 'number', default: 2 ** 22, describe: 'Trials in each timed run on the GPU' })
  .strict()
  .parseSync();

/** JAX is given its best of these: fewer leave a GPU idle, and more fall out of its cache. */
const JAX_TRIALS = [2 ** 16, 2 ** 19];

function jaxDevice(): string | undefined {
  try {
    const program =
      'import json\ntry: import jax; print(json.dumps(jax.devices()[0].device_kind))\nexcept ImportError: print("null")';
    return runForJson<string | null>(python, ['-c', program]) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Few trials and many take different kernels. */
const CHECKED_TRIALS = { few: 1003, many: 100_003 };

/** Where a GPU is far from full. Most papers run about this many. */
const FEW_TRIALS = 4096;

/** A costlier workload gets this many times fewer trials, so that each takes about as long. */
function fewerTrialsFor(name: string): { cuda: number; jax: number } {
  if (WORKLOADS.some((one) => one.name === name)) return { cuda: 1, jax: 1 };
  return MANY_ARM_WORKLOADS.some((one) => one.name === name) ? { cuda: 64, jax: 512 } : { cuda: 8, jax: 64 };
}

async function compareCatalogue(): Promise<void> {
  const cases = Object.entries(CHECKED_TRIALS).flatMap(([kind, trials]) =>
    catalogueCases({ horizon: kind === 'few' ? 700 : 100, trials }).map((one) => ({
      ...one,
      name: `${one.name}, ${kind} trials`,
    })),
  );
  const { different } = await compareWithWasm('cuda', cases);
  console.log(`\n${cases.length - different.length} of ${cases.length} catalogue cases match wasm bit for bit.`);
  for (const { name, reason } of different) console.log(`DIFFERENT: ${name}: ${reason}`);
  if (different.length > 0) process.exitCode = 1;
}

async function timeWorkloads(): Promise<void> {
  const jax = jaxDevice();
  const rows: string[][] = [];
  let cpu = '';
  for (const { name, ...known } of ALL_WORKLOADS) {
    const workload = loadWorkload(name);
    const fewer = fewerTrialsFor(name);
    const onGpu = async (count: number) => {
      const once = () => measure({ ...workload, trials: count }, { backend: 'cuda' });
      return fastest([await once(), await once()]);
    };
    const [cuda, few] = [await onGpu(Math.ceil(trials / fewer.cuda)), await onGpu(FEW_TRIALS)];
    const native = await measure({ ...workload, trials: workload.trials * 4 }, { backend: 'native' });
    const peers = jax
      ? [
          fastest(
            JAX_TRIALS.map((count) => measurePython(python, 'jax', name, ['--trials', String(count / fewer.jax)])),
          ),
        ]
      : [];
    requireAgreement(`${name} on cuda`, cuda, known);
    for (const peer of peers) requireAgreement(`${name} on JAX`, peer, cuda);
    const others = [native, ...peers].flatMap(({ speed }) => [millions(speed), (cuda.speed / speed).toFixed(1)]);
    rows.push([name, cuda.regret.toFixed(2), millions(few.speed), millions(cuda.speed), ...others]);
    cpu = native.device;
  }
  const header = [
    'workload',
    'regret',
    `cuda at ${FEW_TRIALS}`,
    'cuda',
    'native',
    'cuda / native',
    ...(jax ? ['JAX', 'cuda / JAX'] : []),
  ];
  printTable(
    `Millions of trial-steps a second, at ${trials} trials on cuda, an eighth of that from ts-many on, and a 64th from ucb-many on`,
    header,
    rows,
  );
  console.log(`native: ${usableCores()} threads of ${cpu}. ${jax ? `JAX: ${jax}.` : `${python} has no JAX.`}`);
}

try {
  process.env.XLA_PYTHON_CLIENT_PREALLOCATE ??= 'false';
  const { details = [] } = await chooseBackend({ backend: 'cuda' });
  console.log([...details, 'Known answer: right'].join('\n'));
  await compareCatalogue();
  await timeWorkloads();
  console.log(process.exitCode ? '\nFAILED' : '\nPassed.');
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
