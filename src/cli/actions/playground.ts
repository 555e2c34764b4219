import { once } from 'node:events';
import { InputError } from '../../common/errors.ts';
import { servePlayground, writePlayground } from '../../node/playground/index.ts';
import { numeric } from '../../params/validate.ts';
import { shown } from '../../report/shell.ts';
import { note, print, printJson } from '../console.ts';
import { interrupted } from '../process.ts';

interface PlaygroundFlags {
  port?: string;
  out?: string;
  force?: boolean;
  json?: boolean;
  quiet?: boolean;
}

export async function playground(flags: PlaygroundFlags): Promise<void> {
  const { out, force, json } = flags;
  if (out !== undefined) {
    if (flags.port !== undefined) throw new InputError('--out serves nothing, so it cannot go with --port.');
    const files = await writePlayground({ out, force });
    if (json) printJson({ format: 1, files });
    else note(flags, `Wrote the playground to ${shown(out)}. Any static web server can serve it.`);
    return;
  }
  // The library checks the port.
  const server = await servePlayground({ port: numeric(flags.port) as number });
  if (json) printJson({ format: 1, url: server.url });
  else print(server.url);
  note(flags, 'Open that address in a browser. Ctrl-C stops the server.');
  if (!interrupted.aborted) await once(interrupted, 'abort');
  await server.close();
  interrupted.throwIfAborted();
}
