import { createHash, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { access, constants, mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, RunError } from '../../common/errors.ts';
import { BackendUnavailable } from '../backend.ts';

const digest = (content: string | Uint8Array): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 32);

/** Joins files of `kernels/`, so that a compiler needs no include path and a cache key covers them. */
export const kernelFiles = (...names: string[]): string =>
  names.map((name) => readFileSync(new URL(`../../../kernels/${name}`, import.meta.url), 'utf8')).join('\n');

export function cacheFolder(): string {
  const { DRIFTARM_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return resolve(DRIFTARM_CACHE || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), '.cache'), 'driftarm'));
}

let temporaryFolder: string | undefined;

function folderForThisProcess(): string {
  if (temporaryFolder) return temporaryFolder;
  try {
    temporaryFolder = mkdtempSync(join(tmpdir(), 'driftarm-'));
  } catch (error) {
    throw new BackendUnavailable(
      `kernels can be written neither to ${cacheFolder()} nor to a temporary folder (${messageOf(error)}); set DRIFTARM_CACHE to a private folder`,
    );
  }
  const folder = temporaryFolder;
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * Compiled kernels on disk, as KEY/CHECKSUM.EXTENSION. A file appears by an atomic rename and is used only if it
 * matches its name, so processes can share the cache and a damaged file is built again.
 */
export class KernelCache {
  private constructor(
    readonly folder: string,
    readonly notices: readonly string[],
  ) {}

  static async open(): Promise<KernelCache> {
    const folder = cacheFolder();
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const { uid, mode } = await stat(folder);
      // Whoever can write here can run code in this process.
      if (process.getuid && mode & 0o022) throw new Error('other users can write to it');
      if (process.getuid && uid !== process.getuid()) throw new Error('another user owns it');
      await access(folder, constants.W_OK);
      return new KernelCache(folder, []);
    } catch (error) {
      const notice = `Kernels are not being cached in ${folder} (${messageOf(error)}). Set DRIFTARM_CACHE to a private folder.`;
      return new KernelCache(folderForThisProcess(), [notice]);
    }
  }

  /** The path of the file for this identity. On a miss, `build` must write it to the path that it is given. */
  async obtain(identity: string, extension: string, build: (path: string) => Promise<void>): Promise<string> {
    const entry = join(this.folder, digest(identity));
    const nameFor = async (path: string): Promise<string> =>
      join(entry, `${digest(await readFile(path))}.${extension}`);
    for (const name of await readdir(entry).catch(() => [])) {
      const path = join(entry, name);
      if (path === (await nameFor(path).catch(() => undefined))) return path;
    }
    const draft = join(this.folder, `draft-${randomUUID()}.${extension}`);
    try {
      await build(draft);
      const path = await nameFor(draft);
      await mkdir(entry, { recursive: true, mode: 0o700 });
      await rename(draft, path);
      return path;
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      throw new RunError(
        `Cannot store a kernel in ${this.folder} (${error.message}). Clear it, or set DRIFTARM_CACHE.`,
      );
    } finally {
      await rm(draft, { force: true });
    }
  }
}
