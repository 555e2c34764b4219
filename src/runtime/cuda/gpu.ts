import { VERSION } from '../../common/version.ts';
import { WrongResult } from '../backend.ts';
import type { KernelCache } from '../host/kernel-cache.ts';
import type { Device } from './device.ts';
import { versionText } from './driver.ts';
import type { Form } from './form.ts';
import { Modules } from './modules.ts';
import type { Nvrtc } from './nvrtc.ts';
import { describeDifference, type Difference } from './spot-check.ts';

/** A device with its kernels, and the forms of kernel that it has been caught getting wrong. Both last for the process. */
export class Gpu {
  readonly modules: Modules;
  readonly wrong: { few?: WrongResult; usual?: WrongResult } = {};

  constructor(
    readonly device: Device,
    private readonly nvrtc: Nvrtc,
    cache: KernelCache,
  ) {
    this.modules = new Modules(device, nvrtc, cache);
  }

  /** Notes that a form went wrong, and gives the error that says so. */
  distrust({ isForFew, threadsPerTrial }: Form, difference: Difference): WrongResult {
    const { name, ordinal, architecture, driver } = this.device;
    const facts = [
      `driftarm ${VERSION}`,
      `${name}, sm_${architecture}`,
      `driver for CUDA ${versionText(driver.version)}`,
      `NVRTC ${versionText(this.nvrtc.version)}`,
      isForFew ? `the kernel for few trials, with ${threadsPerTrial} threads each` : 'the usual kernel',
      describeDifference(difference),
    ];
    const error = new WrongResult(
      `GPU ${ordinal} gave a value that differs from the CPU's, so that batch of trials was thrown away. ` +
        'Its earlier batches passed the same check and are kept; to rule them out too, run again with --backend native, in a new folder if there is one. ' +
        `Please send a bug report with your experiment and these facts: ${facts.join('; ')}.`,
    );
    this.wrong[isForFew ? 'few' : 'usual'] ??= error;
    return error;
  }
}
