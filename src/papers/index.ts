import type { Page, Section } from '../report/page.ts';
import { renderTable } from '../report/text-table.ts';
import type { BackendInfo } from '../runtime/backend.ts';
import { benchmark } from './benchmark.ts';
import { besson } from './besson.ts';
import { cortes } from './cortes.ts';
import { liu } from './liu.ts';
import type { Finding, Reproduction } from './reproduction.ts';

export const REPRODUCTIONS: readonly Reproduction[] = [liu, cortes, besson, benchmark];

export interface Reproduced {
  format: 1;
  version: string;
  name: string;
  title: string;
  seed: number | string;
  backend: BackendInfo;
  findings: Finding[];
}

function sectionOf({ claims, tables = [], ...section }: Finding): Section {
  const rows = claims?.map(({ claim, paper, computed, holds }) => [
    claim,
    paper,
    computed,
    holds === null ? 'inconclusive' : holds ? 'yes' : 'NO',
  ]);
  return {
    ...section,
    tables: [
      ...(rows ? [{ header: ['claim', 'paper', 'computed', 'holds'], rows, textColumns: [0, 1, 2, 3] }] : []),
      ...tables,
    ],
  };
}

export function reproductionPage({ title, findings, backend, seed, version }: Reproduced): Page {
  const method = `± is a 95% confidence interval unless it is called an SD. Computed by driftarm ${version} on ${backend.name} (${backend.device}), with seed ${seed}.`;
  return { title, sections: [...findings.map(sectionOf), { title: 'Method', paragraphs: [method] }] };
}

const wrapped = (text: string): string => text.replace(/(.{1,110})(?: |$)/g, '$1\n').trimEnd();

export const renderPage = ({ title, sections }: Page): string =>
  [
    title,
    ...sections.flatMap(({ title: heading, paragraphs = [], tables = [] }) => [
      `${heading}\n${'-'.repeat(heading.length)}`,
      ...paragraphs.map(wrapped),
      ...tables.map(renderTable),
    ]),
  ].join('\n\n');
