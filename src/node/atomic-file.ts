import { createHash, randomUUID } from 'node:crypto';
import { constants, readFileSync, readlinkSync } from 'node:fs';
import { copyFile, type FileHandle, link, mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { codeOf, messageOf, WriteError } from '../common/errors.ts';

/** Identifies the namespace of process ids. Containers can share a host name and still have separate ids. */
function processSpace(): string {
  if (process.platform !== 'linux') return hostname();
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
  } catch {
    return randomUUID();
  }
}

const HOST = createHash('sha256').update(processSpace()).digest('hex').slice(0, 8);
const DRAFT_NAME = /^\..*\.([\da-f]{8})-(\d+)-[\da-f]{8}\.draft$/;
const DAY_MS = 86_400_000;
/** Small pieces are written together. */
const BUFFERED_BYTES = 2 ** 20;

/** A file that appears whole or not at all: it is written under a hidden name, and renamed when complete. */
export class AtomicFile {
  #pieces: Uint8Array[] = [];
  #bytes = 0;

  private constructor(
    private readonly path: string,
    private readonly handle: FileHandle,
  ) {}

  /** If `fill` fails, any earlier file stays as it was. */
  static async writing(path: string, fill: (file: AtomicFile) => Promise<void>, publish = rename): Promise<void> {
    const draft = join(dirname(path), `.${basename(path)}.${HOST}-${process.pid}-${randomUUID().slice(0, 8)}.draft`);
    const handle = await explained(path, open(draft, 'wx'));
    try {
      const file = new AtomicFile(path, handle);
      await fill(file);
      await file.#flush();
      // Otherwise a power cut could leave the name without the content.
      await explained(
        path,
        handle
          .datasync()
          .then(() => handle.close())
          .then(() => publish(draft, path)),
      );
    } catch (error) {
      await handle.close().catch(() => undefined);
      await rm(draft, { force: true });
      throw error;
    }
  }

  async write(content: string | Uint8Array): Promise<void> {
    const piece = typeof content === 'string' ? Buffer.from(content) : content;
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes >= BUFFERED_BYTES) await this.#flush();
  }

  async #flush(): Promise<void> {
    const content = this.#pieces.length === 1 ? this.#pieces[0] : Buffer.concat(this.#pieces);
    [this.#pieces, this.#bytes] = [[], 0];
    await explained(this.path, this.handle.appendFile(content));
  }
}

export const writeAtomically = (path: string, ...parts: (Iterable<string> | Uint8Array)[]): Promise<void> =>
  AtomicFile.writing(path, async (file) => {
    for (const part of parts) {
      for (const piece of typeof part === 'string' || part instanceof Uint8Array ? [part] : part)
        await file.write(piece);
    }
  });

/** Writes a file only if there is none. Of several processes that try at once, exactly one gets true. */
export async function createAtomically(path: string, text: string): Promise<boolean> {
  const publish: typeof rename = async (draft, target) => {
    // Some file systems have no links. A copy is as exclusive, though not whole at once.
    await link(draft, target).catch(() => copyFile(draft, target, constants.COPYFILE_EXCL));
    await rm(draft);
  };
  try {
    await AtomicFile.writing(path, (file) => file.write(text), publish);
    return true;
  } catch (error) {
    if (error instanceof WriteError && codeOf(error.cause) === 'EEXIST') return false;
    throw error;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** Removes the drafts of killed processes. A process on another host or in another container cannot be asked, so its drafts get a day. */
export async function removeAbandonedDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [, host, pid] = DRAFT_NAME.exec(name) ?? [];
    if (host === undefined) continue;
    const path = join(folder, name);
    const isOld = await stat(path).then(
      ({ mtimeMs }) => Date.now() - mtimeMs > DAY_MS,
      () => false,
    );
    if (isOld || (host === HOST && !isRunning(Number(pid)))) await rm(path, { force: true });
  }
}

export async function makeFolder(path: string): Promise<void> {
  await explained(path, mkdir(path, { recursive: true }));
}

/** Turns a failure to write into an error that names the file and the cause. */
export function explained<T>(path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    const full = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
    throw new WriteError(`Cannot write ${path}: ${full ? 'the disk is full' : messageOf(error)}.`, { cause: error });
  });
}
