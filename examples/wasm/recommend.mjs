// node recommend.mjs MODULE MODEL USER: prints the user's five best items. MODULE is recommend.c,
// compiled. It imports nothing from WASI, so only the reading of files here is particular to node.
import { readFileSync } from "node:fs";

const [modulePath, modelPath, user] = process.argv.slice(2);
const show = (id, size, score) => console.log(`${text(id, size)}\t${score}`);
const { instance } = await WebAssembly.instantiate(readFileSync(modulePath), { env: { show } });
const { memory, recommend } = instance.exports;

function text(address, size) {
  return new TextDecoder().decode(new Uint8Array(memory.buffer, address, size));
}

// The module has no heap, so new pages are ours. Returns the bytes' address and size there.
function place(bytes) {
  const address = memory.grow(Math.ceil(bytes.length / 65536)) * 65536;
  new Uint8Array(memory.buffer).set(bytes, address);
  return [address, bytes.length];
}

const reason = recommend(...place(readFileSync(modelPath)), ...place(new TextEncoder().encode(user)));
if (reason) {
  console.error(text(reason, 112).split("\0")[0]);
  process.exitCode = 1;
}
