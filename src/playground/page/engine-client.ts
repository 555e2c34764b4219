import type { ChosenPolicy, Problem, Reply, Request, RunState } from '../protocol.ts';

declare global {
  /** From head-start.ts. */
  var earlyEngine: Worker | undefined;
}

/** An engine that has not heard a request by then is deep in an old experiment, and is replaced. */
const PATIENCE_MS = 2000;

const NO_ENGINE =
  'The simulator did not start. This page needs a current browser, and a web server: it cannot be opened as a file.';

type Files = ReadonlyMap<string, string>;

/** The page's side of the engine. It passes on news of the latest run only. */
export class EngineClient {
  onNews: (news: Partial<RunState>) => void = () => undefined;
  #worker?: Worker;
  #isLoaded = false;
  #lastId = 0;
  #run = 0;
  #sentFiles?: Files;
  #watchdog?: ReturnType<typeof setTimeout>;
  /** The engine answers checks in the order in which they were asked. */
  readonly #checks: ((problems: readonly Problem[]) => void)[] = [];

  run(text: string, files: Files, trialPolicy?: ChosenPolicy): void {
    if (!this.#worker) this.#start();
    this.#run = ++this.#lastId;
    const changed = files === this.#sentFiles ? undefined : files;
    this.#sentFiles = files;
    this.#send({ id: this.#run, kind: 'run', text, files: changed, trialPolicy }, () =>
      this.run(text, files, trialPolicy),
    );
  }

  stop(): void {
    this.#send({ id: ++this.#lastId, kind: 'stop' }, () => this.onNews({ phase: 'stopped' }));
  }

  /** Stops the run, and ignores whatever it still says. */
  abandon(): void {
    this.#run = 0;
    this.#send({ id: ++this.#lastId, kind: 'stop' }, () => undefined);
  }

  showTrial(trialPolicy: ChosenPolicy): void {
    this.#worker?.postMessage({ id: this.#lastId, kind: 'trial', trialPolicy } satisfies Request);
  }

  /** What is wrong with an experiment's environment, if anything is. The present run goes on. */
  check(text: string, files: Files): Promise<readonly Problem[]> {
    if (!this.#worker) this.#start();
    this.#worker?.postMessage({ id: 0, kind: 'check', text, files } satisfies Request);
    return new Promise((resolve) =>
      this.#worker ? this.#checks.push(resolve) : resolve([{ path: '', message: NO_ENGINE }]),
    );
  }

  #send(request: Request, ifUnheard: () => void): void {
    clearTimeout(this.#watchdog);
    if (!this.#worker) return request.kind === 'run' ? this.#fail() : undefined;
    this.#worker.postMessage(request);
    this.#watch(ifUnheard);
  }

  #watch(ifUnheard: () => void): void {
    this.#watchdog = setTimeout(() => {
      if (!this.#isLoaded) return this.#watch(ifUnheard);
      this.#discard();
      ifUnheard();
    }, PATIENCE_MS);
  }

  #start(): void {
    this.#isLoaded = false;
    this.#sentFiles = undefined;
    try {
      this.#worker = globalThis.earlyEngine ?? new Worker('engine.js');
      globalThis.earlyEngine = undefined;
    } catch {
      return;
    }
    this.#worker.onerror = ({ message }) => this.#fail(message);
    this.#worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
      this.#isLoaded = true;
      if ('heard' in reply && reply.heard === this.#lastId) clearTimeout(this.#watchdog);
      if ('news' in reply && reply.run === this.#run) this.onNews(reply.news);
      if ('checked' in reply) this.#checks.shift()?.(reply.checked);
    };
  }

  #discard(): void {
    clearTimeout(this.#watchdog);
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const answer of this.#checks.splice(0))
      answer([{ path: '', message: 'The simulator was stopped while it read the file.' }]);
  }

  #fail(cause?: string): void {
    const message = this.#isLoaded ? `The simulator failed: ${cause}` : NO_ENGINE;
    this.#discard();
    this.onNews({ phase: 'failed', problems: [{ path: '', message }] });
  }
}
