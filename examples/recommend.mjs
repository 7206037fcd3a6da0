// node recommend.mjs MODULE MODEL USER [ITEM...]: loads a saved model, adds the user's latest items,
// and prints the five best that they have not had. MODULE is lorank.wasm, the library's front door
// and nothing else. It has no imports, so only the reading of files here is particular to node.
import { readFileSync } from "node:fs";

const [EVENTS, ID_SIZE, LENGTH] = [100, 64, 5];
const [modulePath, modelPath, userId, ...items] = process.argv.slice(2);
const lorank = (await WebAssembly.instantiate(readFileSync(modulePath))).instance.exports;

// The module has no heap, so new pages are ours. They are zeros, which end a string.
const allocate = (size) => lorank.memory.grow(Math.floor(size / 65536) + 1) * 65536;

function place(bytes) {
  const address = allocate(bytes.length);
  new Uint8Array(lorank.memory.buffer).set(bytes, address);
  return address;
}

function stringAt(address) {
  const bytes = new Uint8Array(lorank.memory.buffer, address);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

function check(status) {
  if (status === 0) return;
  console.error(stringAt(lorank.lorank_recommender_reason(shop)));
  process.exit(1);
}

// One user, and rank 0 as it learns nothing. The rest is for a model of any rank.
const room = [EVENTS, 1, EVENTS, ID_SIZE, 0];
const size = lorank.lorank_recommender_size(...room) + 32n * 1024n;
const shop = allocate(Number(size));
const image = readFileSync(modelPath);
check(lorank.lorank_recommender_open(shop, size, ...room, place(image), BigInt(image.length), 0, 0n));

const [user, ...clicks] = [userId, ...items].map((id) => place(new TextEncoder().encode(id)));
clicks.forEach((item, time) => check(lorank.lorank_recommender_add(shop, user, item, time, 1)));

const [ids, scores] = [allocate(LENGTH * ID_SIZE), allocate(4 * LENGTH)];
check(lorank.lorank_recommender_top(shop, user, 0, LENGTH, ids, ID_SIZE, scores));
new Float32Array(lorank.memory.buffer, scores, LENGTH).forEach((score, number) => {
  const id = stringAt(ids + number * ID_SIZE);
  if (id) console.log(`${id}\t${score}`);
});
