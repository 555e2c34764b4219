import { useMemo, useState } from 'preact/hooks';
import { CATALOGUE } from './catalogue.ts';
import { filesNamed } from './dropped-files.ts';
import { Editor } from './editor.tsx';
import { readExperiment, textEditor, type Values } from './experiment-text.ts';
import { FigureCard } from './figure.tsx';
import { linkTo, useLinkedText } from './link.ts';
import { type Message, MessageBar } from './message.tsx';
import { Repeat } from './repeat.tsx';
import { OtherFigure, Ranking, Trial } from './results.tsx';
import { CopyButton } from './save.tsx';
import { Status } from './status.tsx';
import { useFiles } from './use-files.ts';
import { useRun } from './use-run.ts';

/** On a phone, a figure with more lines than this is too tall to stay above the form. */
const MOST_POLICIES_IN_SIGHT = 4;

export function App() {
  const [message, tell] = useState<Message>();
  const linked = useLinkedText(tell);
  const { text } = linked;
  const own = useFiles(linked, tell);
  const run = useRun(text, own.texts);
  const experiment = useMemo(() => readExperiment(text), [text]);
  const { view, phase, refusal } = run;
  const problems = refusal ? [{ path: refusal.field, message: refusal.reason }] : run.problems;
  const hasFigure = view !== undefined || phase === 'running';
  const [edited] = useState(textEditor);
  const onChange = (changed: Values): void => linked.edit(edited(text, changed));
  return (
    <>
      <header>
        <img src="icon.svg" alt="" width={28} height={28} />
        <h1>
          driftarm <span>playground</span>
        </h1>
        <p>Bandits in a changing world, simulated in your browser.</p>
        <CopyButton isPrimary text={() => linkTo(text)}>
          Copy link
        </CopyButton>
      </header>
      <main>
        <div class="workbench">
          <div class="lead" data-tall={(view?.result.policies.length ?? 0) > MOST_POLICIES_IN_SIGHT}>
            <Status {...{ run, experiment, onChange }} />
            {message?.about === text && <MessageBar {...{ message, tell }} />}
            {hasFigure && <FigureCard figure={view?.figures[0]} isStale={run.isViewStale} />}
          </div>
          <Editor {...{ linked, experiment, problems, own, view, onChange }} />
        </div>
        {hasFigure && phase !== 'refused' && (
          <>
            <OtherFigure run={run} />
            <Ranking run={run} />
            <Trial run={run} />
          </>
        )}
        <Repeat
          {...{ run, text }}
          files={filesNamed(experiment)}
          onTrials={(trials) => onChange({ ...experiment, trials })}
        />
        <footer class="wide">
          driftarm {CATALOGUE.version}. Everything runs on this device, and nothing is sent anywhere.{' '}
          <a href="licences.txt">Licences</a>
        </footer>
      </main>
      {own.isDragging && <div class="drop">Drop a CSV table or log, or a YAML experiment</div>}
    </>
  );
}
