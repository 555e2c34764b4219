import { useRef } from 'preact/hooks';
import { curveRows, CURVES_HEADER } from '../../report/csv.ts';
import { grouped } from '../../report/numbers.ts';
import { CATALOGUE } from './catalogue.ts';
import { baseName } from './dropped-files.ts';
import { isExampleFile } from './environments.ts';
import { CopyButton, save } from './save.tsx';
import { focusStatus } from './status.tsx';
import type { RunHandle } from './use-run.ts';

interface RepeatProps {
  readonly run: RunHandle;
  readonly text: string;
  /** The data files that the experiment names. */
  readonly files: readonly string[];
  onTrials(trials: number): void;
}

/** A download has no folder, so outside the page an example's data goes by its bare name. */
const forDownload = (text: string): string =>
  Object.keys(CATALOGUE.exampleFiles).reduce((changed, path) => changed.replaceAll(path, baseName(path)), text);

type Download = [name: string, type: string, parts: (() => Iterable<string>) | undefined];

function Downloads({ run: { view, isViewStale, command }, text, files }: RepeatProps) {
  const result = isViewStale ? undefined : view?.result;
  const downloads: Download[] = [
    ['result.json', 'application/json', result && (() => [`${JSON.stringify(result)}\n`])],
    ['curves.csv', 'text/csv', result && (() => [`${CURVES_HEADER}\n`, ...curveRows(result)])],
    ['experiment.yaml', 'application/yaml', () => [forDownload(text)]],
    [
      'run.sh',
      'application/x-sh',
      command === undefined ? undefined : () => [`#!/bin/sh\n${forDownload(command)} "$@"\n`],
    ],
    ...files
      .filter(isExampleFile)
      .map((path): Download => [baseName(path), 'text/csv', () => [CATALOGUE.exampleFiles[path]]]),
  ];
  return downloads.map(([name, type, parts]) => (
    <button aria-label={`Download ${name}`} disabled={!parts} onClick={() => parts && save(name, type, parts())}>
      ↓ {name}
    </button>
  ));
}

/** The command and the downloads. For a run that is too large, they take the place of the results. */
export function Repeat(props: RepeatProps) {
  const { command, refusal } = props.run;
  // The last command stays while the next is worked out, so that the page does not jump.
  const shown = useRef(command);
  shown.current = command ?? shown.current;
  const fitting = refusal?.trials;
  return (
    <section class={`card wide ${refusal ? 'refusal' : ''}`} data-stale={!command} aria-labelledby="repeat-title">
      <div class="card-head">
        <h3 id="repeat-title">{refusal ? 'Run it from the command line' : 'Repeat it at full scale'}</h3>
        {command && <CopyButton text={() => forDownload(command)}>Copy command</CopyButton>}
      </div>
      {refusal && <p>{refusal.reason}</p>}
      {shown.current && <pre tabIndex={0}>{forDownload(shown.current)}</pre>}
      <p class="hint">
        The command gives the same numbers and a full report, on all of a computer's cores or on its GPU.
        {props.files.length > 0 &&
          ` It reads ${props.files.map(forDownload).join(' and ')}. A link holds no file of yours.`}
      </p>
      <div class="buttons">
        {fitting !== undefined && (
          <button
            class="primary"
            onClick={() => {
              props.onTrials(fitting);
              focusStatus();
            }}
          >
            Run {grouped(fitting)} trials here
          </button>
        )}
        <Downloads {...props} />
      </div>
    </section>
  );
}
