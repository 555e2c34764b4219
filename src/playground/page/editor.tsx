import { useMemo, useState } from 'preact/hooks';
import type { Problem, View } from '../protocol.ts';
import { CATALOGUE } from './catalogue.ts';
import { environmentSwitch } from './environments.ts';
import { type Values, writeExperiment } from './experiment-text.ts';
import { Form } from './form.tsx';
import { type LinkedText, presetOf } from './link.ts';
import { Problems } from './problems.tsx';
import type { OwnFiles } from './use-files.ts';

interface EditorProps {
  readonly linked: LinkedText;
  /** Undefined while the text cannot be read. */
  readonly experiment?: Values;
  readonly view?: View;
  readonly problems: readonly Problem[];
  readonly own: OwnFiles;
  onChange(experiment: Values): void;
}

function Start({ experiment, own }: EditorProps) {
  const preset = presetOf(experiment);
  const choose = (name: string): void => {
    const chosen = CATALOGUE.presets.find((one) => one.name === name);
    if (chosen) own.replace({ text: writeExperiment(chosen.experiment), texts: own.texts, note: `Opened ${name}.` });
  };
  return (
    <section aria-labelledby="start-title">
      <h2 id="start-title">Start from</h2>
      <div class="row">
        <select aria-label="Preset" value={preset?.name ?? ''} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="" disabled>
            a preset…
          </option>
          {CATALOGUE.presets.map(({ name }) => (
            <option value={name}>{name}</option>
          ))}
        </select>
        <label class="button">
          Open a file
          <input
            class="unseen"
            type="file"
            multiple
            onChange={({ currentTarget }) => {
              own.open([...(currentTarget.files ?? [])]);
              currentTarget.value = '';
            }}
          />
        </label>
      </div>
      <p class="summary">
        {preset
          ? `${preset.summary} ${preset.source ? `(${preset.source})` : ''}`
          : 'Drop a CSV table or log, or a YAML experiment, anywhere on the page. It stays on your machine.'}
      </p>
    </section>
  );
}

export function Editor(props: EditorProps) {
  const { linked, experiment, view, problems, onChange } = props;
  const withEnvironment = useMemo(environmentSwitch, [linked.edition]);
  const [wantsYaml, setWantsYaml] = useState(false);
  const showsForm = experiment !== undefined && !wantsYaml;
  return (
    <div class="editor">
      <Start {...props} />
      <div class="switch" role="group" aria-label="Edit as">
        <button aria-pressed={showsForm} disabled={!experiment} onClick={() => setWantsYaml(false)}>
          Form
        </button>
        <button aria-pressed={!showsForm} onClick={() => setWantsYaml(true)}>
          YAML
        </button>
      </div>
      {showsForm ? (
        <Form
          key={linked.edition}
          {...{ experiment, view, problems, onChange }}
          onEnvironment={(type) => onChange(withEnvironment(experiment, type))}
        />
      ) : (
        <section>
          <textarea
            class="yaml"
            aria-label="The experiment as YAML"
            aria-describedby="yaml-problem"
            aria-invalid={problems.length > 0}
            rows={Math.min(32, Math.max(14, linked.text.split('\n').length + 6))}
            spellcheck={false}
            autocapitalize="off"
            value={linked.text}
            onInput={({ currentTarget }) => {
              setWantsYaml(true);
              linked.edit(currentTarget.value);
            }}
          />
          <Problems problems={problems} id="yaml-problem" />
          <p class="hint">This is the file that driftarm run takes.</p>
        </section>
      )}
    </div>
  );
}
