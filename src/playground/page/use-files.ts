import { useEffect, useRef, useState } from 'preact/hooks';
import { textOf } from '../../browser/files.ts';
import { messageOf } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Problem } from '../protocol.ts';
import { CATALOGUE } from './catalogue.ts';
import { filesNamed, withDataFile } from './environments.ts';
import { readExperiment, withExperiment, writeExperiment } from './experiment-text.ts';
import type { LinkedText } from './link.ts';

export interface OwnFiles {
  /** The text of each data file, by name. */
  readonly texts: ReadonlyMap<string, string>;
  readonly problems: readonly Problem[];
  readonly isDragging: boolean;
  open(files: readonly File[]): void;
}

const isExperiment = ({ name }: File): boolean => /\.(ya?ml|json)$/i.test(name);

/** A result holds its experiment among much else. */
async function experimentIn(file: File): Promise<string> {
  const text = await textOf(file.name, file, LIMITS.experimentBytes);
  const experiment = /\.json$/i.test(file.name) ? readExperiment(text) : undefined;
  return experiment ? writeExperiment(experiment) : text;
}

/** A browser knows no file's folder, so a file takes the name of any path in the experiment that ends in its own. */
const nameIn = (text: string, { name }: File): string =>
  filesNamed(readExperiment(text)).find((path) => path.split(/[/\\]/).at(-1) === name) ?? name;

/** The visitor's files, whether chosen or dropped anywhere on the page. */
export function useFiles(linked: LinkedText): OwnFiles {
  const [texts, setTexts] = useState<ReadonlyMap<string, string>>(new Map(Object.entries(CATALOGUE.exampleFiles)));
  const [problems, setProblems] = useState<Problem[]>([]);
  const [isDragging, setDragging] = useState(false);
  const latest = useRef(linked);
  latest.current = linked;

  async function read(files: readonly File[]): Promise<void> {
    const source = files.find(isExperiment);
    const dataFiles = files.filter((file) => !isExperiment(file));
    const data = await Promise.all(dataFiles.map((file) => textOf(file.name, file, LIMITS.tableBytes)));
    const text = source ? await experimentIn(source) : latest.current.text;
    const names = dataFiles.map((file) => nameIn(text, file));
    setTexts((old) => new Map([...old, ...names.map((name, i) => [name, data[i]] as const)]));
    const experiment = readExperiment(text);
    const isNamed = filesNamed(experiment).some((name) => names.includes(name));
    if (source) latest.current.replace(text);
    else if (!isNamed) latest.current.replace(withExperiment(text, withDataFile(experiment ?? {}, names[0])));
  }
  const open = (files: readonly File[]): void => {
    if (files.length === 0) return;
    setProblems([]);
    read(files).catch((error: unknown) => setProblems([{ path: '', message: messageOf(error) }]));
  };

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

  return { texts, problems, isDragging, open };
}
