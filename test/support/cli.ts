import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { afterAll } from '@jest/globals';

export const CLI = resolve('dist/cli/main.js');

export interface Outcome {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Launch {
  readonly cwd?: string;
  readonly env?: Record<string, string | undefined>;
}

export function start(
  command: string,
  args: readonly string[],
  { cwd, env }: Launch = {},
): { child: ChildProcess; done: Promise<Outcome> } {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const done = new Promise<Outcome>((finish, fail) => {
    child.on('error', fail).on('close', (status) => finish({ status, ...output }));
  });
  return { child, done };
}

export const startCli = (args: readonly string[], launch?: Launch) => start(process.execPath, [CLI, ...args], launch);

export const cli = (args: readonly string[], launch?: Launch): Promise<Outcome> => startCli(args, launch).done;

/** Writes a `driftarm` that runs this build into a folder, and gives the variables that put it on PATH. */
export function commandOnPath(folder: string): Record<'NODE' | 'CLI' | 'PATH', string> {
  writeFileSync(join(folder, 'driftarm'), '#!/bin/sh\nexec "$NODE" "$CLI" "$@"\n', { mode: 0o755 });
  return { NODE: process.execPath, CLI, PATH: `${folder}${delimiter}${process.env.PATH}` };
}

/** Runs the command with --json, and throws unless it succeeds. */
export async function cliJson<T>(args: readonly string[], launch?: Launch): Promise<T> {
  const { status, stdout, stderr } = await cli([...args, '--json'], launch);
  if (status !== 0) throw new Error(`exit status ${status}: ${stderr}`);
  return JSON.parse(stdout) as T;
}

/** Returns a maker of empty folders, which are removed after the file's tests. */
export function temporaryFolders(): () => string {
  const root = mkdtempSync(join(tmpdir(), 'driftarm-test-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return () => mkdtempSync(join(root, 'case-'));
}
