import { describe } from '@jest/globals';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

export const toolchain = (path: string): string => resolve('.toolchains', path);

/**
 * A suite that needs something optional. Without it the suite is skipped, and says why; with
 * DRIFTARM_REQUIRE_TOOLCHAINS set, as in CI, that is a failure.
 */
export function describeIf(present: boolean, remedy: string, name: string, suite: () => void): void {
  if (present) return describe(name, suite);
  if (process.env.DRIFTARM_REQUIRE_TOOLCHAINS) throw new Error(`"${name}" needs: ${remedy}`);
  process.stderr.write(`Skipping "${name}". It needs: ${remedy}\n`);
  describe.skip(name, suite);
}

export const describeWithNvrtc = (name: string, suite: () => void): void =>
  describeIf(existsSync(toolchain('nvrtc-13/.installed')), 'scripts/toolchains.sh nvrtc', name, suite);

export const NEEDS_PYTHON = {
  present: existsSync(toolchain('python/.installed')),
  remedy: 'scripts/toolchains.sh python',
};

export const findOnPath = (program: string): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
