import type { Problem, View } from '../protocol.ts';
import { CATALOGUE } from './catalogue.ts';
import { environmentModel, readsFile } from './environments.ts';
import { asSpec, type Values } from './experiment-text.ts';
import { Fields } from './fields.tsx';
import { asText } from './field.tsx';
import { Policies } from './policies.tsx';
import { problemsAt, problemsOutside } from './problems.tsx';

interface FormProps {
  readonly experiment: Values;
  readonly view?: View;
  readonly problems: readonly Problem[];
  onChange(experiment: Values): void;
  onEnvironment(type: string): void;
}

const FROM_DATA = CATALOGUE.environments.map(({ type }) => type).filter(readsFile);
const SIMULATED = CATALOGUE.environments.map(({ type }) => type).filter((type) => !readsFile(type));

function Environment({ experiment, problems, onChange, onEnvironment }: FormProps) {
  const spec = asSpec(experiment.environment);
  const model = environmentModel(spec.type);
  const options = (types: string[]) => types.map((type) => <option value={type}>{type}</option>);
  return (
    <section aria-labelledby="environment-title">
      <h2 id="environment-title">Environment</h2>
      <select
        aria-label="Kind of environment"
        value={asText(spec.type)}
        onChange={({ currentTarget }) => onEnvironment(currentTarget.value)}
      >
        {!model && options([asText(spec.type)])}
        <optgroup label="Simulated">{options(SIMULATED)}</optgroup>
        <optgroup label="From a file">{options(FROM_DATA)}</optgroup>
      </select>
      <p class="summary">{model?.summary}</p>
      <Fields
        key={spec.type}
        fields={model?.fields ?? []}
        values={spec}
        prefix="environment."
        problems={problemsAt(problems, 'environment')}
        onChange={(changed) => onChange({ ...experiment, environment: changed })}
      />
    </section>
  );
}

/** The experiment as a form. Problems that belong to no part of it are left to the status line. */
export function Form(props: FormProps) {
  const { experiment, view, problems, onChange } = props;
  const defaults = environmentModel(asSpec(experiment.environment).type)?.defaults;
  return (
    <>
      <Environment {...props} />
      <Policies
        policies={[experiment.policies ?? []].flat()}
        view={view}
        problems={problemsAt(problems, 'policies')}
        onChange={(policies) => onChange({ ...experiment, policies })}
      />
      <section aria-labelledby="run-title">
        <h2 id="run-title">Run</h2>
        <Fields
          fields={CATALOGUE.settings.map((field) => ({ ...field, default: defaults?.[field.name] ?? field.default }))}
          resolved={view?.result.experiment}
          values={experiment}
          prefix=""
          problems={problemsOutside(problems, ['environment', 'policies', ''])}
          onChange={onChange}
        />
      </section>
    </>
  );
}
