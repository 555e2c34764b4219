import { useEffect, useRef, useState } from 'preact/hooks';
import { CATALOGUE } from './catalogue.ts';
import { type Opened, withDropped, type Work } from './dropped-files.ts';
import type { LinkedText } from './link.ts';
import type { Tell } from './message.tsx';
import { engine } from './workers.ts';

export interface OwnFiles extends Pick<Work, 'texts'> {
  readonly isDragging: boolean;
  open(files: readonly File[]): void;
  /** Goes on with other work, and offers to undo that. */
  replace(work: Opened): void;
}

/** The visitor's files, whether chosen or dropped anywhere on the page. */
export function useFiles(linked: LinkedText, tell: Tell): OwnFiles {
  const [texts, setTexts] = useState<Work['texts']>(new Map(Object.entries(CATALOGUE.exampleFiles)));
  const [isDragging, setDragging] = useState(false);
  const latest = useRef({ linked, texts });
  latest.current = { linked, texts };
  const now = (): Work => ({ text: latest.current.linked.text, texts: latest.current.texts });

  function show(work: Work): void {
    if (work.text !== now().text) latest.current.linked.replace(work.text);
    setTexts(work.texts);
  }
  function replace({ note, ...work }: Opened): void {
    const before = now();
    show(work);
    tell({ text: note, about: work.text, action: { label: 'Undo', act: () => show(before) } });
  }
  async function read(files: readonly File[]): Promise<void> {
    const before = now();
    const outcome = await withDropped(files, before, (work) => engine.check(work.text, work.texts));
    // The visitor may have typed, or dropped another file, while this one was read.
    if (before.text !== now().text || before.texts !== now().texts) return read(files);
    if (!('reason' in outcome)) return replace(outcome);
    const { reason, offer } = outcome;
    const action = offer && { label: offer.label, act: () => replace(offer) };
    tell({ text: `Nothing was changed. ${reason}`, about: before.text, isProblem: true, action });
  }
  const open = (files: readonly File[]): void => void (files.length > 0 && read(files));

  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      // Leaving one element for another is not leaving the page.
      setDragging(event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null));
      if (event.type === 'drop') open([...event.dataTransfer.files]);
    };
    const events = ['dragover', 'dragleave', 'drop'] as const;
    for (const name of events) addEventListener(name, onDrag);
    return () => events.forEach((name) => removeEventListener(name, onDrag));
  }, []);

  return { texts, isDragging, open, replace };
}
