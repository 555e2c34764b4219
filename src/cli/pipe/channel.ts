// Messages over a pair of streams. python/src/driftarm/_channel.py is the other end, and docs/python.md has the format.
import type { Readable, Writable } from 'node:stream';

export type Values = Float32Array | Int32Array | Uint8Array;

export interface Message {
  readonly head: Record<string, unknown>;
  readonly body: Buffer;
}

/** Two little-endian uint32s: the bytes of the head, and of the body. */
const PREFIX_BYTES = 8;

/** NumPy's name for an array's type. */
const dtypeOf = (values: Values): string =>
  values instanceof Uint8Array ? 'u1' : values instanceof Int32Array ? 'i4' : 'f4';

export class Channel {
  #chunks: Buffer[] = [];
  #bytes = 0;
  readonly #waiting: { resolve(message: Message): void; reject(error: Error): void }[] = [];
  #isClosed = false;

  /** `onClose` is told if the other end closes while no `receive` is waiting to hear of it. */
  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    onClose: () => void,
  ) {
    input.on('data', (chunk: Buffer) => {
      this.#chunks.push(chunk);
      this.#bytes += chunk.length;
      this.#deliver();
    });
    input.on('end', () => {
      this.#isClosed = true;
      if (this.#waiting.length > 0) this.#deliver();
      else onClose();
    });
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Settles once the system has taken the message. */
  send(head: object, arrays: Readonly<Record<string, Values | undefined>> = {}): Promise<void> {
    const present = Object.entries(arrays).filter((entry): entry is [string, Values] => entry[1] !== undefined);
    const listed = present.map(([name, values]) => [name, dtypeOf(values), values.length]);
    const parts = present.map(([, { buffer, byteOffset, byteLength }]) => Buffer.from(buffer, byteOffset, byteLength));
    const [prefix, text] = [Buffer.allocUnsafe(PREFIX_BYTES), Buffer.from(JSON.stringify({ ...head, arrays: listed }))];
    prefix.writeUInt32LE(text.length, 0);
    prefix.writeUInt32LE(
      parts.reduce((bytes, { length }) => bytes + length, 0),
      4,
    );
    // Corked, the parts go out in one system call.
    this.output.cork();
    for (const part of [prefix, text, ...parts].slice(0, -1)) this.output.write(part);
    const sent = new Promise<void>((resolve) => this.output.write(parts.at(-1) ?? text, () => resolve()));
    this.output.uncork();
    return sent;
  }

  /** The next message. Callers are served in the order in which they asked. */
  receive(): Promise<Message> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#deliver();
    });
  }

  /** Stops listening, so that the process can end. */
  close(): void {
    this.input.destroy();
  }

  #deliver(): void {
    while (this.#waiting.length > 0) {
      try {
        const message = this.#take();
        if (message) this.#waiting.shift()?.resolve(message);
        else if (this.#isClosed) throw new Error('the Python process has ended');
        else return;
      } catch (error) {
        this.#waiting.shift()?.reject(error as Error);
      }
    }
  }

  #take(): Message | undefined {
    if (this.#bytes < PREFIX_BYTES) return undefined;
    const prefix = Buffer.concat(this.#chunks, PREFIX_BYTES);
    const headEnd = PREFIX_BYTES + prefix.readUInt32LE(0);
    const end = headEnd + prefix.readUInt32LE(4);
    if (this.#bytes < end) return undefined;
    const all = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks);
    [this.#chunks, this.#bytes] = [all.length > end ? [all.subarray(end)] : [], all.length - end];
    const head = JSON.parse(all.toString('utf8', PREFIX_BYTES, headEnd)) as Message['head'];
    return { head, body: all.subarray(headEnd, end) };
  }
}
