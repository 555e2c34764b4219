import isEqual from 'fast-deep-equal';
import { useId, useRef, useState } from 'preact/hooks';
import { parseYaml } from '../../experiment/yaml.ts';
import { inlineYaml } from '../../report/catalogue.ts';
import type { Control, Field } from '../catalogue.ts';
import type { Problem } from '../protocol.ts';
import { stopsThrough } from '../slider-stops.ts';
import { Problems } from './problems.tsx';

/** The characters on a line of a long value's box. */
const LINE = 36;

interface FieldProps {
  readonly field: Field;
  /** Undefined where the experiment leaves it out. */
  readonly value: unknown;
  /** What `auto` came to. */
  readonly resolved?: unknown;
  readonly problems: readonly Problem[];
  onChange(value: unknown): void;
}

/** What ties an input to its label, hint and mistakes. */
type Wiring = { id: string; 'aria-describedby': string; 'aria-invalid': boolean };
type ControlProps<Kind> = FieldProps & { control: Extract<Control, { kind: Kind }>; wiring: Wiring };

export const asText = (value: unknown): string =>
  value === undefined ? '' : typeof value === 'string' ? value : inlineYaml(value);

/** Text that is not YAML goes on as it is, so that the check can say what is allowed. */
function typedValue(text: string): unknown {
  if (text.trim() === '') return undefined;
  try {
    return parseYaml(text, 'The value');
  } catch {
    return text;
  }
}

/** A number with its thousands grouped. Where 1,500 could be one and a half, it is left for the check to refuse. */
function groupedNumber(text: string, isWhole: boolean): number | undefined {
  const [, mark] = /^[1-9]\d{0,2}([,'’_\s])\d{3}(\1\d{3})*$/.exec(text.trim()) ?? [];
  const isAmbiguous = !isWhole && /^\d+,(?!000)\d{3}$/.test(text.trim());
  return mark && !isAmbiguous ? Number(text.replace(/\D/g, '')) : undefined;
}

function Slider({
  field,
  stops: usual,
  at,
  onChange,
}: { stops: number[]; at: unknown } & Pick<FieldProps, 'field' | 'onChange'>) {
  const value = typeof at === 'number' ? at : undefined;
  // The latest value that no usual stop has gets one of its own, so the slider can always come back to it.
  const own = useRef(usual);
  if (value !== undefined && Number.isFinite(value) && !own.current.includes(value))
    own.current = stopsThrough(usual, value);
  const stops = own.current;
  const gap = (stop: number): number => Math.abs(stop - (value ?? stops[0]));
  return (
    <input
      type="range"
      aria-label={`${field.name} slider`}
      aria-valuetext={value === undefined ? 'not set' : String(value)}
      max={stops.length - 1}
      value={stops.reduce((nearest, stop, i) => (gap(stop) < gap(stops[nearest]) ? i : nearest), 0)}
      onInput={({ currentTarget }) => onChange(stops[currentTarget.valueAsNumber])}
    />
  );
}

function Typed({ field, control, value, resolved, wiring, onChange }: ControlProps<'text' | 'yaml'>) {
  // What was typed stays as it is for as long as it means the value: "0." must not become "0".
  const [draft, setDraft] = useState<{ text: string; value: unknown }>();
  const text = draft && isEqual(draft.value, value) ? draft.text : asText(value);
  const input = {
    ...wiring,
    value: text,
    placeholder: field.required ? 'required' : asText(field.default),
    spellcheck: false,
    autocomplete: 'off',
    autocapitalize: 'off',
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      const typed = currentTarget.value;
      const grouped = control.kind === 'yaml' && control.stops ? groupedNumber(typed, control.isWhole) : undefined;
      const meant = control.kind === 'text' ? typed || undefined : (grouped ?? typedValue(typed));
      setDraft({ text: typed, value: meant });
      onChange(meant);
    },
  } as const;
  if (control.kind === 'yaml' && control.isLong)
    return <textarea {...input} rows={Math.min(8, Math.ceil(text.length / LINE) || 1)} />;
  const inEffect = value ?? field.default;
  const stops = control.kind === 'yaml' && typeof inEffect !== 'object' ? control.stops : undefined;
  return (
    <>
      {stops && <Slider {...{ field, stops, onChange }} at={typeof inEffect === 'number' ? inEffect : resolved} />}
      <input key="typed" type="text" style={{ '--characters': text.length }} {...input} />
    </>
  );
}

function Choice({ field, control, value, wiring, onChange }: ControlProps<'choice'>) {
  const chosen = asText(value ?? field.default);
  const blank = field.default === undefined && !field.required ? [''] : [];
  return (
    <select {...wiring} value={chosen} onChange={({ currentTarget }) => onChange(typedValue(currentTarget.value))}>
      {[...new Set([...blank, ...control.choices, chosen])].map((choice) => (
        <option value={choice}>{choice || 'not set'}</option>
      ))}
    </select>
  );
}

function Several({ field, control, value, wiring, onChange }: ControlProps<'several'>) {
  const chosen = [value ?? field.default ?? []].flat().map(asText);
  const summaries = new Map(control.options.map(({ name, summary }) => [name, summary]));
  const toggle = (name: string): void =>
    onChange(chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name]);
  return (
    <div class="chips" role="group" aria-label={field.name} aria-describedby={wiring['aria-describedby']}>
      {[...new Set([...summaries.keys(), ...chosen])].map((name) => (
        <label key={name} title={summaries.get(name)}>
          <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
          {name}
        </label>
      ))}
    </div>
  );
}

/** One parameter: its input, what it means, and any mistake in it. */
export function FieldRow(props: FieldProps) {
  const { field, value, resolved, problems } = props;
  const { control } = field;
  const id = useId();
  const wiring = { id, 'aria-describedby': `${id}-problem ${id}-hint`, 'aria-invalid': problems.length > 0 };
  const isAuto = (value ?? field.default) === 'auto' && typeof resolved === 'number';
  return (
    <div class="field">
      {control.kind === 'several' ? (
        <span class="name">{field.name}</span>
      ) : (
        <label class="name" for={id}>
          {field.name}
        </label>
      )}
      {control.kind === 'choice' ? (
        <Choice {...props} {...{ control, wiring }} />
      ) : control.kind === 'several' ? (
        <Several {...props} {...{ control, wiring }} />
      ) : (
        <Typed {...props} {...{ control, wiring }} />
      )}
      <Problems problems={problems} id={`${id}-problem`} />
      <p class="hint" id={`${id}-hint`}>
        {field.description}
        {isAuto && <b> here {Number(resolved.toPrecision(6))}</b>}
      </p>
    </div>
  );
}
