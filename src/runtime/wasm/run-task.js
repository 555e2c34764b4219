// What a thread does. A thread cannot load TypeScript, so this is type-checked JavaScript, and imports only types.
/* global WebAssembly, performance */
/** @import { Report, Task } from './task.ts' */

const LANES = 4;
const PAGE_BYTES = 2 ** 16;
const REPORT_INTERVAL_MS = 100;

/**
 * Made on first use, since this module is also loaded where there is no WebAssembly.
 * @type {WebAssembly.Memory | undefined}
 */
let memory;

/**
 * @param {Task} task
 * @param {(report: Report) => void} send
 */
export function runTask(task, send) {
  const { map, slots, keep } = task;
  memory ??= new WebAssembly.Memory({ initial: 1 });
  const missingBytes = map.end - memory.buffer.byteLength;
  if (missingBytes > 0) memory.grow(Math.ceil(missingBytes / PAGE_BYTES));
  new Int32Array(memory.buffer, map.args, task.words.length).set(task.words);
  const { exports } = new WebAssembly.Instance(task.module, { host: { memory } });
  const advance = /** @type {(...parameters: number[]) => void} */ (exports.advance);
  const records = new Int32Array(memory.buffer, map.records, slots * LANES);
  const kept = new Int32Array(keep.slots * keep.trials);
  /** @type {Float64Array[]} */
  const sums = [];
  const [key0, key1] = task.key;
  let steps = 0;
  let reportedAt = performance.now();
  for (let group = 0; group < task.trials; group += LANES) {
    const live = Math.min(LANES, task.trials - group);
    for (const [scan, rounds] of task.scanRounds.entries()) {
      let round = 0;
      do {
        const stop = Math.min(rounds, round + task.sliceRounds);
        advance(map.args, map.state, map.records, task.firstTrial + group, key0, key1, scan, round, stop);
        steps += live * (stop - round);
        round = stop;
        if (performance.now() - reportedAt < REPORT_INTERVAL_MS) continue;
        send({ steps });
        [steps, reportedAt] = [0, performance.now()];
      } while (round < rounds);
    }
    addToSums(sums, records, live);
    for (let trial = group; trial < Math.min(group + live, keep.trials); trial++) {
      for (let slot = 0; slot < keep.slots; slot++) {
        kept[slot * keep.trials + trial] = records[(keep.fromSlot + slot) * LANES + trial - group];
      }
    }
  }
  /** @type {Map<number, BigInt64Array>} */
  const bins = new Map();
  sums.forEach((words, bin) => bins.set(bin, BigInt64Array.from(words, BigInt)));
  send({ steps, outcome: { bins, kept: new Float32Array(kept.buffer) } });
}

/**
 * Adds a group's values to the bins that `ExactSums` describes. A float64 holds each sum exactly for 2^22 trials.
 * @param {Float64Array[]} sums
 * @param {Int32Array} records the bits of each float32, as [slot][lane]
 * @param {number} live the lanes that hold a trial
 */
function addToSums(sums, records, live) {
  const slots = records.length / LANES;
  for (let slot = 0; slot < slots; slot++) {
    for (let lane = 0; lane < live; lane++) {
      const bits = records[slot * LANES + lane];
      const stored = (bits >> 23) & 255;
      const size = stored === 0 ? (bits & 0x7fffff) << 1 : ((bits & 0x7fffff) | 0x800000) << (stored & 7);
      const words = (sums[stored >> 3] ??= new Float64Array(3 * slots));
      const lowSquare = Math.imul(size, size) & 0x7fffffff;
      words[3 * slot] += bits < 0 ? -size : size;
      words[3 * slot + 1] += lowSquare;
      words[3 * slot + 2] += (size * size - lowSquare) / 2 ** 31;
    }
  }
}
