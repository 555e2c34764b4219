import { usableCores } from '../../src/runtime/host/machine.ts';
import {
  type BenchOptions,
  fastest,
  geometricMean,
  measure,
  type Measurement,
  measurePython,
  millions,
  ONE_CORE,
  printTable,
  requireAgreement,
  runForJson,
} from '../measure.ts';
import { loadWorkload, WORKLOADS } from '../workloads.ts';
import { buildPeer } from './peer-builder.ts';

const PYTHON_PEERS = ['numpy', 'jax', 'numba'];
const HAND_TUNED_TRIALS = 16_384;

/** The four workloads beside hand-tuned C and the Python peers. */
export async function benchWorkloads({ python, repeat }: BenchOptions): Promise<void> {
  const cores = usableCores();
  const handTuned = await buildPeer('handtuned');
  const rows: { name: string; one: number; all: number; byHand: number; peers: number[] }[] = [];
  let device = '';
  for (const { name, ...known } of WORKLOADS) {
    const workload = loadWorkload(name);
    const runs: Record<'one' | 'all' | 'byHand', Measurement[]> = { one: [], all: [], byHand: [] };
    // Interleaved, so that a slow spell of the machine falls on every contender.
    for (let i = 0; i < repeat; i++) {
      const one = await measure(workload, ONE_CORE);
      const c = runForJson<{ stepsPerCoreSecond: number; regret: number }>(handTuned, [
        name,
        String(HAND_TUNED_TRIALS),
      ]);
      runs.one.push(one);
      runs.byHand.push({
        speed: c.stepsPerCoreSecond,
        regret: c.regret,
        regretSe: one.sd / Math.sqrt(HAND_TUNED_TRIALS),
      });
      runs.all.push(await measure(workload, { backend: 'native', threads: cores }));
      device = one.device;
    }
    const [one, all, byHand] = [runs.one, runs.all, runs.byHand].map(fastest);
    const peers = python ? PYTHON_PEERS.map((peer) => measurePython(python, peer, name)) : [];
    requireAgreement(`${name} on native`, one, known);
    [byHand, ...peers].forEach((peer, i) => requireAgreement(`${name} by ${['hand', ...PYTHON_PEERS][i]}`, peer, one));
    rows.push({ name, one: one.speed, all: all.speed, byHand: byHand.speed, peers: peers.map(({ speed }) => speed) });
  }
  type Row = (typeof rows)[number];
  const speed = (title: string, of: (row: Row) => number): string[] => [
    title,
    ...rows.map((row) => millions(of(row))),
    '',
  ];
  const ratio = (title: string, of: (row: Row) => number): string[] => [
    title,
    ...[...rows.map(of), geometricMean(rows.map(of))].map((x) => x.toFixed(2)),
  ];
  const columns = [
    ['workload', ...rows.map(({ name }) => name), 'geometric mean'],
    speed('1 thread', ({ one }) => one),
    speed('hand-tuned C', ({ byHand }) => byHand),
    ratio('1 thread / C', ({ one, byHand }) => one / byHand),
    speed(`${cores} threads`, ({ all }) => all),
    ratio(`${cores} / 1`, ({ one, all }) => all / one),
    ...(python ? PYTHON_PEERS.map((peer, i) => speed(peer, ({ peers }) => peers[i])) : []),
    ...(python ? [ratio(`${cores} threads / best Python`, ({ all, peers }) => all / Math.max(...peers))] : []),
  ];
  const [header, ...lines] = columns[0].map((_, i) => columns.map((column) => column[i]));
  printTable(`Millions of trial-steps a second on ${device}, best of ${repeat}`, header, lines);
  if (!python) console.log('Add "-- --python PATH" to compare with NumPy, JAX and Numba.');
}
