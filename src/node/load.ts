import { existsSync } from 'node:fs';
import { InputError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { PRESETS } from '../experiment/presets/index.ts';
import { parseExperiment } from '../experiment/yaml.ts';
import { suggestion } from '../params/validate.ts';
import { readText } from './text-file.ts';

/** The unchecked content of an experiment file, or of the preset of that name. */
export function loadExperiment(fileOrPreset: string): Record<string, unknown> {
  const preset = PRESETS.find(({ name }) => name === fileOrPreset);
  if (preset) return structuredClone(preset.experiment);
  if (!existsSync(fileOrPreset)) {
    const hint = suggestion(
      fileOrPreset,
      PRESETS.map(({ name }) => name),
    );
    throw new InputError(
      `There is no file or preset named ${JSON.stringify(fileOrPreset)}.${hint} See: driftarm list presets`,
    );
  }
  return parseExperiment(readText(fileOrPreset, LIMITS.experimentBytes), fileOrPreset);
}
