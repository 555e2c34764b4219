import { type Diagnosis, doctor as diagnose } from '../../node/doctor.ts';
import type { Flags } from '../command.ts';
import { DOCTOR_FLAGS } from '../command-flags.ts';
import { print, printJson, watching } from '../console.ts';
import { backendFrom } from '../inputs.ts';

function describeCatalogue({ catalogue, auto }: Diagnosis): string[] {
  if (catalogue === undefined) return [];
  if (catalogue === null)
    return [`The catalogue was not run: only cuda and native are held to wasm's bits, and this is ${auto}.`];
  const { backend, cases, different } = catalogue;
  return [
    `Catalogue: ${cases - different.length} of ${cases} cases on ${backend} have wasm's bits.`,
    ...different.map(({ name, reason }) => `    ${name}: ${reason}`),
  ];
}

export async function doctor(flags: Flags<typeof DOCTOR_FLAGS>): Promise<void> {
  const diagnosis = await watching({}, ({ signal, onProgress }) =>
    diagnose({ ...backendFrom(flags), full: flags.full, signal, onProgress }),
  );
  const { version, node, cache, auto, backends, catalogue } = diagnosis;
  if (!auto || backends.some(({ status }) => status === 'failed') || catalogue?.different.length) process.exitCode = 1;
  if (flags.json) return printJson(diagnosis);
  print(`driftarm ${version} on Node ${node} (${process.platform}, ${process.arch})\nKernel cache: ${cache}\n`);
  for (const { name, status, details } of backends) print([`${name}: ${status}`, ...details].join('\n    '));
  if ((flags.backend ?? 'auto') === 'auto') print(`\n${auto ? `auto takes ${auto}.` : 'No backend works.'}`);
  describeCatalogue(diagnosis).forEach((line) => print(line));
}
