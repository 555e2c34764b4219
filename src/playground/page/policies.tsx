import { useRef, useState } from 'preact/hooks';
import type { PolicyResult } from '../../experiment/result.ts';
import type { Problem, View } from '../protocol.ts';
import { CATALOGUE } from './catalogue.ts';
import { asSpec, shortSpec, type Values } from './experiment-text.ts';
import { Fields } from './fields.tsx';
import { asText } from './field.tsx';
import { Problems, problemsAt, problemsOutside } from './problems.tsx';

const modelOf = (type: unknown) => CATALOGUE.policies.find((model) => model.type === type);

interface PolicyProps {
  readonly spec: Values;
  readonly position: number;
  readonly result?: PolicyResult;
  readonly colour?: string;
  readonly problems: readonly Problem[];
  readonly isOpen: boolean;
  onToggle(): void;
  onChange(spec: Values): void;
  onRemove(): void;
}

function Policy({ spec, position, result, colour, problems, isOpen, onToggle, onChange, onRemove }: PolicyProps) {
  const { type, label, ...parameters } = spec;
  const model = modelOf(type);
  const name = asText(label ?? result?.label ?? type);
  const given = Object.entries(parameters).map(([key, value]) => `${key} ${asText(value)}`);
  return (
    <li class="policy" role="group" aria-label={`Policy ${name}`}>
      <div class="policy-head">
        <button class="policy-name" aria-expanded={isOpen} onClick={onToggle}>
          <span class="swatch" data-colour={colour} style={{ '--colour': colour }} />
          <b>{name}</b>
          <span class="given">{[...(label === undefined ? [] : [asText(type)]), ...given].join(', ')}</span>
        </button>
        {/* The next policy's button moves under the pointer, so a double click counts once. */}
        <button
          class="quiet remove"
          aria-label={`Remove ${name}`}
          title="Remove"
          onClick={({ detail }) => detail < 2 && onRemove()}
        >
          ×
        </button>
      </div>
      {isOpen && (
        <div class="policy-body">
          <p class="summary">{model?.summary}</p>
          <Fields
            key={type}
            fields={model?.fields ?? []}
            values={spec}
            resolved={result?.resolved}
            prefix={`policies.${position + 1}.`}
            {...{ problems, onChange }}
          />
        </div>
      )}
    </li>
  );
}

interface PoliciesProps {
  readonly policies: readonly unknown[];
  /** The latest run's results. That run may have had other policies. */
  readonly view?: View;
  readonly problems: readonly Problem[];
  onChange(policies: unknown[]): void;
}

export function Policies({ policies, view, problems, onChange }: PoliciesProps) {
  const [open, setOpen] = useState<number | undefined>(0);
  const [adding, setAdding] = useState('thompson');
  const picker = useRef<HTMLSelectElement>(null);
  const paths = policies.map((_, i) => `policies.${i + 1}`);
  const resultFor = (spec: Values, position: number): PolicyResult | undefined => {
    const ran = view?.result.experiment.policies;
    return ran?.length === policies.length && ran[position].type === spec.type
      ? view?.result.policies[position]
      : undefined;
  };
  const add = (): void => {
    onChange([...policies, shortSpec({ type: adding, ...modelOf(adding)?.example })]);
    setOpen(policies.length);
  };
  const remove = (position: number): void => {
    onChange(policies.toSpliced(position, 1));
    setOpen(open === undefined || open === position ? undefined : open - Number(open > position));
    picker.current?.focus({ preventScroll: true });
  };
  return (
    <section aria-labelledby="policies-title">
      <h2 id="policies-title">Policies</h2>
      <ul class="policies">
        {policies.map(asSpec).map((spec, position) => (
          <Policy
            {...{ spec, position }}
            result={resultFor(spec, position)}
            colour={view?.colours[position]}
            problems={problemsAt(problems, paths[position])}
            isOpen={open === position || problemsAt(problems, paths[position]).length > 0}
            onToggle={() => setOpen(open === position ? undefined : position)}
            onChange={(changed) => {
              setOpen(position);
              onChange(policies.with(position, changed));
            }}
            onRemove={() => remove(position)}
          />
        ))}
      </ul>
      <Problems problems={problemsOutside(problems, paths)} />
      <div class="row">
        <select
          ref={picker}
          aria-label="Policy to add"
          aria-describedby="adding-summary"
          value={adding}
          onChange={({ currentTarget }) => setAdding(currentTarget.value)}
        >
          {CATALOGUE.policies.map(({ type }) => (
            <option value={type}>{type}</option>
          ))}
        </select>
        <button onClick={add}>Add policy</button>
      </div>
      <p class="hint" id="adding-summary">
        {modelOf(adding)?.summary}
      </p>
    </section>
  );
}
