import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, freemem, totalmem } from 'node:os';
import { InputError } from '../../common/errors.ts';
import { formatBytes } from '../backend.ts';

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The least CPU quota, in whole cores, of this process's cgroups (v1 or v2) and of those above them. */
export function cgroupCores(root = ''): number {
  const groups = [...textOf(`${root}/proc/self/cgroup`).matchAll(/^\d+:(|[^:\n]*\bcpu\b[^:\n]*):(.*)$/gm)];
  const quotas = groups.flatMap(([, controllers, path]) =>
    path.split('/').map((_, depth, names) => {
      const folder = `${root}/sys/fs/cgroup/${controllers}${names.slice(0, depth + 1).join('/')}`;
      const files = controllers ? ['cpu.cfs_quota_us', 'cpu.cfs_period_us'] : ['cpu.max'];
      const [quota, period] = files.flatMap((file) => textOf(`${folder}/${file}`).trim().split(' ')).map(Number);
      return quota > 0 && period > 0 ? Math.ceil(quota / period) : Infinity;
    }),
  );
  return Math.min(...quotas);
}

let quota: number | undefined;

/** The cores that this process may use: no more than its affinity, its cgroup's quota or its Slurm task allow. */
export function usableCores(): number {
  const granted = Number(/^[1-9]\d*$/.exec(process.env.SLURM_CPUS_PER_TASK ?? '')?.[0] ?? Infinity);
  return Math.min(availableParallelism(), granted, (quota ??= cgroupCores()));
}

export const processorName = (): string => cpus()[0]?.model.trim() ?? 'CPU';

/** Refuses a run whose threads would each need `bytes`, if the machine or its container cannot give that. */
export function requireMemory(bytes: number, threads: number): void {
  // Free memory is checked only on Linux. Other systems do not count the file cache as free, and so report too little.
  const free = process.platform === 'linux' ? freemem() : totalmem();
  const available = Math.min(free, process.constrainedMemory() || Infinity);
  if (bytes * threads <= available) return;
  throw new InputError(
    `This run needs ${formatBytes(bytes * threads)} of memory on ${threads} threads, and there is ${formatBytes(available)} to spare. ` +
      'Lower --threads, the number of arms or the window.',
  );
}
