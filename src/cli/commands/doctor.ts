import { defineCommand } from '../command.ts';
import { DOCTOR_FLAGS } from '../command-flags.ts';

export const doctorCommand = defineCommand({
  name: 'doctor',
  summary: 'Check which backends work here, each on a known answer',
  flags: DOCTOR_FLAGS,
  examples: [
    ['driftarm doctor', 'Every backend, and how to fix those that do not work'],
    ['driftarm doctor --full', 'Try a new GPU on every environment and policy'],
  ],
  run: async (_, flags) => (await import('../actions/doctor.ts')).doctor(flags),
});
