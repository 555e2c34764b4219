import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { total } from '../../src/common/arrays.ts';
import { loadNvrtc } from '../../src/runtime/cuda/nvrtc.ts';
import { ARCHITECTURES, compileWorkload } from '../kernel-facts.ts';
import { printTable } from '../measure.ts';
import { ALL_WORKLOADS, scriptFile } from '../workloads.ts';
import { scratchFolder } from './peer-builder.ts';

const TOOLCHAIN = scriptFile('../.toolchains/nvrtc-13');

/** The instructions of the loop over rounds: the longest loop within the longest, which is over checkpoints. */
function roundOf(listing: string): string[] {
  const instructions: string[] = [];
  const labels = new Map<string, number>();
  const loops: { start: number; end: number }[] = [];
  let position = 0;
  for (const line of listing.split('\n')) {
    const label = /^(\.L_x_\d+):/.exec(line)?.[1];
    if (label) labels.set(label, position);
    // An instruction's upper 64 bits stand on a line of their own.
    if (/^\s+\/\* 0x/.test(line)) instructions[position - 1] += line;
    if (!/^\s+\/\*[0-9a-f]{4,}\*\//.test(line)) continue;
    position = instructions.push(line);
    const start = labels.get(/BRA.*`\((.*)\)/.exec(line)?.[1] ?? '');
    if (start !== undefined) loops.push({ start, end: position });
  }
  const [outer, ...others] = loops.sort((a, b) => b.end - b.start - (a.end - a.start));
  const round = others.find(({ start, end }) => start > outer.start && end < outer.end);
  return round ? instructions.slice(round.start, round.end) : [];
}

/** The cycles that the assembler makes a warp wait after an instruction, which are its bits 105 to 108. */
const stallOf = (line: string): number =>
  Number((BigInt(/0x[\da-f]{16}(?= \*\/\s*$)/.exec(line)?.[0] ?? 0) >> 41n) & 15n);

/** What the CUDA assembler makes of the workloads. It needs no GPU. */
export async function benchSass(): Promise<void> {
  if (!existsSync(TOOLCHAIN)) return console.log('\nFor the SASS table, run scripts/toolchains.sh nvrtc.');
  const nvrtc = loadNvrtc(join(TOOLCHAIN, 'lib/libnvrtc.so.13'));
  const cubin = join(scratchFolder, 'kernel.cubin');
  const rows: string[][] = [];
  const describe = async (name: string, target: string, isForFew: boolean): Promise<string> => {
    const { image, registers, spillBytes } = await compileWorkload(nvrtc, name, target, isForFew);
    writeFileSync(cubin, image);
    const options = { encoding: 'utf8', maxBuffer: 2 ** 26 } as const;
    const round = roundOf(execFileSync(join(TOOLCHAIN, 'bin/nvdisasm'), ['-c', '-hex', cubin], options));
    return [
      registers,
      spillBytes,
      round.length,
      round.filter((line) => / BRA\b/.test(line)).length,
      total(round.map(stallOf)),
    ].join(' / ');
  };
  for (const { name } of ALL_WORKLOADS) {
    const row = [name];
    for (const target of ARCHITECTURES) row.push(await describe(name, target, false));
    rows.push([...row, await describe(name, 'sm_90', true)]);
  }
  printTable(
    'Registers / spilled bytes / SASS instructions in a round / branches among them / their stall cycles, with NVRTC 13',
    ['workload', ...ARCHITECTURES, 'sm_90, few trials'],
    rows,
  );
}
