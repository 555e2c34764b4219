// The worker that checks, plans and drives runs. Their trials go to further workers.
import { InputError } from '../../common/errors.ts';
import type { Files } from '../../experiment/recipe.ts';
import { openWebWasm } from '../../runtime/web/web-host.ts';
import type { Reply, Request } from '../protocol.ts';
import { environmentProblems } from './problems.ts';
import { Run } from './run.ts';

/** The most workers. More would take longer to restart, after each change, than they save. */
const MOST_THREADS = 8;

const reply = (message: Reply): void => postMessage(message);

const opening = openWebWasm({ threads: Math.min(MOST_THREADS, navigator.hardwareConcurrency || 1) });
// Each run reports a failure for itself.
opening.catch(() => undefined);

const filesOf = (texts: ReadonlyMap<string, string>): Files => ({
  directory: '.',
  readText(file) {
    const text = texts.get(file);
    if (text === undefined) throw new InputError(`Cannot read ${file}: drop that file on this page.`);
    return text;
  },
});

/** Kept from run to run, and with it what has been read from each file. */
let files = filesOf(new Map());
let current: Run | undefined;

addEventListener('message', ({ data: request }: MessageEvent<Request>) => {
  reply({ heard: request.id });
  if (request.kind === 'check') return reply({ checked: environmentProblems(request.text, filesOf(request.files)) });
  if (request.kind === 'stop') return current?.stop();
  if (request.kind === 'trial') return void current?.showTrial(request.trialPolicy);
  current?.cancel();
  if (request.files) files = filesOf(request.files);
  const run = (current = new Run((news) => reply({ run: request.id, news }), request.trialPolicy));
  // A newer request may be waiting, and then this one need not even be planned.
  setTimeout(() => void run.start(request.text, files, opening));
});
