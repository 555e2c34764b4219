// The API reference, from the types and doc comments of what the package exports.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import ts from 'typescript';

const ENTRIES = ['src/index.ts', 'src/browser/index.ts'];
/** A small policy for each part. Each part's entry shows the first of them that uses it. */
const EXAMPLES = 'examples/plugins/parts.ts';

/** Each value in this section has an example. */
const PARTS = 'Parts of a policy';

/** By the folder that declares an export; the first that fits. */
const SECTIONS: [title: string, folder: RegExp][] = [
  ['Running experiments', /^src\/(node|browser)\//],
  ['Experiments and results', /^src\/(experiment|study|report|runtime|theory|common|library)/],
  ['Defining models', /^src\/(bandit|environments|inference|policies\/host)\//],
  [PARTS, /^src\/policies\//],
  ['Parameters', /^(src\/params|node_modules)\//],
  ['The tensor language', /^src\/tensor\//],
];

export interface Entry {
  readonly name: string;
  readonly file: string;
  readonly comment: string;
  readonly isValue: boolean;
  readonly declaration: string;
}

/** Longer inferred types, such as a schema's, say less than their comment does. */
const LONGEST_TYPE = 400;

const isHidden = (node: ts.Node): boolean =>
  ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal') ||
  (ts.isClassElement(node) &&
    ((!!node.name && ts.isPrivateIdentifier(node.name)) ||
      !!(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private)));

function declarationOf(checker: ts.TypeChecker, name: string, node: ts.Declaration): string {
  const flags = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;
  const signatureOf = (own: ts.SignatureDeclaration): string =>
    checker.signatureToString(checker.getSignatureFromDeclaration(own) as ts.Signature, undefined, flags);
  if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) {
    const hidden = ts.isInterfaceDeclaration(node) ? node.members.filter(isHidden) : [];
    return hidden.reduce((text, one) => text.replace(one.getFullText(), ''), node.getText()).replace(/^export /, '');
  }
  if (ts.isClassDeclaration(node)) {
    const members = node.members
      .filter((member) => !isHidden(member) && !member.name?.getText().startsWith('['))
      .map((member) => {
        const comments = ts
          .getJSDocCommentsAndTags(member)
          .map((comment) => `${comment.getText()}\n`)
          .join('');
        if (ts.isConstructorDeclaration(member))
          return `${comments}constructor${signatureOf(member).replace(/: [\w<>]+$/, '')};`;
        const typed = ts.isMethodDeclaration(member)
          ? signatureOf(member)
          : `: ${checker.typeToString(checker.getTypeAtLocation(member))}`;
        return `${comments}${member.name?.getText()}${typed};`;
      });
    return `class ${name} ${node.heritageClauses?.[0].getText() ?? ''} {\n${members.join('\n')}\n}`;
  }
  const type = checker.getTypeAtLocation(node);
  const [call] = type.getCallSignatures();
  const text = call
    ? `function ${name}${checker.signatureToString(call, undefined, flags)};`
    : `const ${name}: ${checker.typeToString(type, undefined, flags)};`;
  return text.length > LONGEST_TYPE && !call ? '' : text;
}

/** Every export of these modules, once. */
export function exportsOf(modules: readonly string[] = ENTRIES): Entry[] {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile) as { config: unknown };
  const program = ts.createProgram(modules, ts.parseJsonConfigFileContent(config, ts.sys, '.').options);
  const checker = program.getTypeChecker();
  const entries = modules
    .flatMap((path) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path) as ts.Node) as ts.Symbol),
    )
    .map((exported): Entry => {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const [node] = symbol.declarations ?? [];
      const file = relative('.', node.getSourceFile().fileName).replaceAll('\\', '/');
      // What is passed on from a library is documented where it is exported.
      const passedOn = file.startsWith('node_modules') && exported.declarations?.[0].parent.parent;
      const comment = passedOn
        ? ts
            .getJSDocCommentsAndTags(passedOn)
            .map((one) => ts.getTextOfJSDocComment(one.comment))
            .join(' ')
        : ts.displayPartsToString(symbol.getDocumentationComment(checker));
      const { name } = exported;
      return {
        name,
        file,
        comment,
        isValue: !!(symbol.flags & ts.SymbolFlags.Value),
        declaration: passedOn ? '' : declarationOf(checker, name, node),
      };
    });
  return entries.filter(({ name }, i) => entries.findIndex((other) => other.name === name) === i);
}

function examples(): { name: string; text: string }[] {
  const source = ts.createSourceFile(EXAMPLES, readFileSync(EXAMPLES, 'utf8'), ts.ScriptTarget.Latest, true);
  return source.statements
    .filter(ts.isVariableStatement)
    .map((one) => ({ name: one.declarationList.declarations[0].name.getText(), text: one.getFullText().trim() }));
}

const code = (text: string): string[] => (text === '' ? [] : [`\`\`\`ts\n${text}\n\`\`\``]);

/** Throws if an export has no doc comment, or a part of a policy has no example. */
export function apiPage(entries = exportsOf()): string {
  const bare = entries.filter(({ comment }) => comment.trim() === '');
  if (bare.length > 0)
    throw new Error(`These exports need a doc comment:\n${bare.map(({ name, file }) => `${file} ${name}`).join('\n')}`);
  const [all, shownAt] = [examples(), new Map<string, string>()];
  function exampleFor(entry: Entry): string[] {
    const { name, isValue } = entry;
    if (!isValue || sectionOf(entry) !== PARTS) return [];
    const example = all.find(({ text }) =>
      new RegExp(`(?<![\\w.-]|[^.]\\.)${name}\\b(?!-)|\\.\\.\\.${name}\\b`).test(text),
    );
    if (!example) throw new Error(`The part ${name} needs an example in ${EXAMPLES}.`);
    const earlier = shownAt.get(example.name);
    if (earlier) return [`Example: under [\`${earlier}\`](#${earlier.toLowerCase()}).`];
    shownAt.set(example.name, name);
    return ['Example:', ...code(example.text)];
  }
  const sectionOf = ({ name, file }: Entry): string => {
    const [title] = SECTIONS.find(([, folder]) => folder.test(file)) ?? [];
    if (title === undefined) throw new Error(`The reference has no section for ${name}, of ${file}.`);
    return title;
  };
  const sections = SECTIONS.flatMap(([title]) => [
    `## ${title}`,
    ...entries
      .filter((entry) => sectionOf(entry) === title)
      .sort((a, b) => Number(b.isValue) - Number(a.isValue) || a.name.localeCompare(b.name, 'en'))
      .flatMap((entry) => [
        `### ${entry.name}`,
        entry.comment.replaceAll('<', '\\<'),
        ...code(entry.declaration),
        ...exampleFor(entry),
      ]),
  ]);
  const preface = `Everything that \`driftarm\` exports. \`npm run generate\` writes this page from the source. The examples are the plugins of [${EXAMPLES}](../${EXAMPLES}), and [Own models](own-models.md) explains how the pieces fit.`;
  return ['# API reference', preface, ...sections].join('\n\n');
}
