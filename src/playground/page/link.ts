// A link holds the experiment after its #, which a browser sends to no server. It is only ever read as YAML.
import isEqual from 'fast-deep-equal';
import { useEffect, useState } from 'preact/hooks';
import type { Preset } from '../../experiment/presets/preset.ts';
import { CATALOGUE } from './catalogue.ts';
import type { Values } from './experiment-text.ts';
import type { Tell } from './message.tsx';

/** Browsers limit how often a page may change its address. */
const ADDRESS_MS = 400;

/** What a visitor meets first: quick to run, and with something to slide in every part. */
const OPENING = `# Three arms whose success rates are redrawn now and then. Does it pay to forget?
environment: {type: modulated-bernoulli, arms: 3, q: 0.002}
policies:
  - {type: discounted-ucb, alpha: 0.15, discount: 0.99}
  - {type: ucb, alpha: 0.5}
horizon: 2000
trials: 5000
`;

export const presetOf = (experiment: Values | undefined): Preset | undefined =>
  CATALOGUE.presets.find((preset) => isEqual(preset.experiment, experiment));

export function linkTo(text: string): string {
  // The length comes first, so that a link which is cut short still has it.
  const fields = new URLSearchParams({ length: String(text.length), experiment: text });
  // Chat programs take a bracket or a full stop for the end of a link.
  const encoded = fields.toString().replaceAll('*', '%2A').replace(/\.$/, '%2E');
  return new URL(`#${encoded}`, location.href).href;
}

/** The experiment in the address, and what is wrong with the link, if anything is. */
function readAddress(): { text: string; damage?: string } {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [text, length] = [fields.get('experiment'), fields.get('length')];
  if (text === null)
    return {
      text: OPENING,
      damage: location.hash ? 'This link holds no experiment, so this is the opening example.' : undefined,
    };
  const isWhole = (length === null || Number(length) === text.length) && !text.includes('\uFFFD');
  return {
    text,
    damage: isWhole
      ? undefined
      : 'This link was cut short or altered, so its experiment may not be the one that was sent.',
  };
}

/** The address lags behind the text, so the tab keeps the latest for a reload. A browser may forbid that. */
function latestText(text?: string): string | undefined {
  try {
    if (text !== undefined) sessionStorage.setItem('experiment', text);
    return sessionStorage.getItem('experiment') ?? undefined;
  } catch {
    return undefined;
  }
}

function firstText(): { text: string; damage?: string } {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const [linked, edited] = [readAddress(), navigation?.type === 'reload' ? latestText() : undefined];
  return edited === undefined || edited === linked.text ? linked : { text: edited };
}

export interface LinkedText {
  readonly text: string;
  /** Counts the times that the experiment was replaced as a whole. */
  readonly edition: number;
  edit(text: string): void;
  /** The browser's Back button undoes this. */
  replace(text: string): void;
}

/** The experiment's text, which the address follows, so that reloading loses nothing. */
export function useLinkedText(tell: Tell): LinkedText {
  const [first] = useState(firstText);
  const [{ text, edition, isEdited }, setState] = useState(() => ({
    text: first.text,
    edition: 0,
    isEdited: first.text !== readAddress().text,
  }));
  latestText(text);
  const arrive = (text: string): void => setState(({ edition }) => ({ text, edition: edition + 1, isEdited: false }));
  const keepAddress = (): void => history.replaceState(null, '', linkTo(text));

  useEffect(() => {
    const warn = ({ text, damage }: typeof first): void => {
      if (damage) tell({ text: `${damage} Ask for the whole link again.`, about: text, isProblem: true });
    };
    const follow = (): void => {
      const linked = readAddress();
      arrive(linked.text);
      warn(linked);
    };
    warn(first);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  useEffect(() => {
    const timer = isEdited ? setTimeout(keepAddress, ADDRESS_MS) : undefined;
    return () => clearTimeout(timer);
  }, [text, isEdited]);

  return {
    text,
    edition,
    edit: (text) => setState(({ edition }) => ({ text, edition, isEdited: true })),
    replace(next) {
      keepAddress();
      history.pushState(null, '', linkTo(next));
      arrive(next);
    },
  };
}
