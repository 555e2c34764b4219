import type { Node } from './node.ts';

/** A mistake of shape or type in a model, found while tracing it. */
export class ModelError extends Error {
  override name = 'ModelError';
  /** @internal The tensor at fault, so that the line which made it can be found. */
  readonly culprit?: Node;

  constructor(message: string, culprit?: Node) {
    super(message);
    Object.defineProperty(this, 'culprit', { value: culprit, enumerable: false });
  }
}

/** @internal Set while a plugin is traced, to learn where its tensors come from and whether they are used. */
export const tensorWatch: { onCreate?: (node: Node) => void; onUse?: (node: Node) => void } = {};
