import { UNIFORM_STEP } from '../../tensor/random.ts';
import { philox } from '../philox.ts';
import type { Engine } from './engine.ts';

let starting: Promise<boolean> | undefined;

export async function openWasmEngine(): Promise<Engine> {
  const tf = await import('@tensorflow/tfjs-core');
  await import('@tensorflow/tfjs-backend-wasm');
  // tfjs fails if it is started twice at once.
  if (!(await (starting ??= tf.setBackend('wasm')))) throw new Error('WebAssembly did not start');
  return {
    tf,
    name: 'wasm',
    device: 'CPU (WebAssembly)',
    gpu: false,
    threads: 1,
    readsAreFree: true,
    blockElements: 2 ** 19,
    uniforms({ key, firstTrial, trials, firstBlock, blocks, round, stream }) {
      const values = new Float32Array(trials * blocks * 4);
      const words = new Uint32Array(4);
      for (let i = 0; i < trials * blocks; i++) {
        words[0] = firstTrial + Math.floor(i / blocks);
        words[1] = firstBlock + (i % blocks);
        words[2] = round;
        words[3] = stream;
        philox(words, key);
        for (let word = 0; word < 4; word++) values[4 * i + word] = (words[word] & 0x7fffff) * UNIFORM_STEP;
      }
      return tf.tensor(values, [trials, blocks * 4]);
    },
  };
}
