import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { commandOnPath, type Launch, start, temporaryFolders } from '../support/cli.ts';
import { filesOf } from '../support/manual.ts';
import { describeFull } from '../support/tiers.ts';
import { NEEDS_PYTHON, toolchain } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const PYTHON = toolchain('python/bin/python');
const LONG_MS = 600_000;

async function succeed(command: string, args: string[], launch?: Launch): Promise<string> {
  const env = { PYTHONPATH: undefined, DRIFTARM_COMMAND: undefined, ...launch?.env };
  const { status, stdout, stderr } = await start(command, args, { ...launch, env }).done;
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} gave exit status ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A copy of the package's sources, since building leaves files beside them. */
function sources(): string {
  const copy = newFolder();
  for (const name of ['python', 'LICENSE']) cpSync(name, join(copy, name), { recursive: true, verbatimSymlinks: true });
  return copy;
}

/** With no package index, the build's tools and NumPy and pandas come from the toolchain. */
const OFFLINE = ['--quiet', '--no-index', '--no-build-isolation'];

const WAYS_TO_INSTALL = {
  async 'a wheel'(): Promise<string> {
    const wheels = newFolder();
    await succeed(PYTHON, ['-m', 'pip', 'wheel', ...OFFLINE, '--no-deps', '-w', wheels, join(sources(), 'python')]);
    return join(wheels, readdirSync(wheels)[0]);
  },
  async 'a git URL'(): Promise<string> {
    const cwd = sources();
    for (const command of ['init', 'add .', '-c user.name=test -c user.email=test@example.com commit -m test'])
      await succeed('git', command.split(' '), { cwd });
    return `git+file://${cwd}#subdirectory=python`;
  },
};

describeFull(
  'the Python package',
  () => {
    test(
      'passes its own tests',
      async () => {
        expect(await succeed(PYTHON, ['-m', 'pytest', '--quiet'], { cwd: 'python' })).toMatch(/\d+ passed/);
      },
      LONG_MS,
    );

    test.each(Object.entries(WAYS_TO_INSTALL))("installs from %s, and runs the README's example", async (_, make) => {
      const cwd = newFolder();
      await succeed(PYTHON, ['-m', 'venv', '--without-pip', '--system-site-packages', 'env'], { cwd });
      const python = join(cwd, 'env/bin/python');
      await succeed(python, ['-m', 'pip', 'install', ...OFFLINE, await make()], { cwd });
      const where = await succeed(python, ['-c', 'import driftarm; print(*driftarm.__path__)'], { cwd });
      expect([where.startsWith(cwd), readdirSync(where.trim()).includes('py.typed')]).toEqual([true, true]);
      writeFileSync(join(cwd, 'greedy.py'), filesOf('README.md')['greedy.py']);
      const printed = await succeed(python, ['greedy.py'], { cwd, env: commandOnPath(newFolder()) });
      expect(printed).toMatch(/^0 +thompson +1 [^]* greedy /m);
    });

    test(
      'runs the example notebook from top to bottom, with a figure under each result',
      async () => {
        const cwd = newFolder();
        cpSync('examples/own-policy.ipynb', join(cwd, 'own-policy.ipynb'));
        const env = commandOnPath(newFolder());
        await succeed(toolchain('python/bin/jupyter-execute'), ['--inplace', 'own-policy.ipynb'], {
          cwd,
          env: { ...env, PATH: toolchain('python/bin') + delimiter + env.PATH, PYTHONPATH: resolve('python/src') },
        });
        expect(readFileSync(join(cwd, 'own-policy.ipynb'), 'utf8').match(/data:image\/svg/g)).toHaveLength(3);
        expect(readdirSync(join(cwd, 'own-policy-report'))).toContain('report.html');
      },
      LONG_MS,
    );
  },
  NEEDS_PYTHON,
);
