import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { temporaryFolders } from '../support/cli.ts';
import { runProgram } from '../support/programs.ts';
import { campaign, programChoices, programFrom } from '../support/random-programs.ts';
import { cudaInForm, EVERY_FORM, PTX_ONLY, standIn } from '../support/stand-in.ts';
import { describeWithNvrtc } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const runs = campaign(36);
const TRIALS = 19;

describeWithNvrtc('cuda, through the stand-in driver', () => {
  test(
    "random programs have wasm's bits, in both forms of kernel and at every number of threads a trial",
    async () => {
      const driver = await standIn(newFolder(), PTX_ONLY);
      const backends = await driver.use(() => Promise.all(EVERY_FORM.map(cudaInForm)));
      let turn = 0;
      await fc.assert(
        fc.asyncProperty(programChoices, async (choices) => {
          const program = programFrom(choices, { small: true });
          const cuda = backends[turn++ % backends.length];
          expect(await runProgram(cuda, program, TRIALS)).toEqual(await runProgram('wasm', program, TRIALS));
        }),
        runs,
      );
    },
    runs.numRuns * 20_000,
  );
});
