/** The experiment, a flag or a file is wrong. The command exits with status 2. */
export class InputError extends Error {
  override name = 'InputError';
}

/** A valid request could not be carried out. The command exits with status 1. */
export class RunError extends Error {
  override name = 'RunError';
}

/** A host policy has failed. An exception from its own code is the `cause`. */
export class HostPolicyError extends RunError {}

export const messageOf = (error: unknown): string =>
  typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);

/** A system error's code, such as ENOENT. */
export const codeOf = (error: unknown): string | undefined =>
  typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;

/** A file could not be written. */
export class WriteError extends RunError {}
