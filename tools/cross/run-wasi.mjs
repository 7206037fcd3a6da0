#!/usr/bin/env -S node --no-warnings --no-turbo-fast-api-calls
// run-wasi.mjs PROGRAM [ARGUMENT...]: runs a WASI program, with no access to files.
// Node's fast calls into WASI can crash it where a program has taken much memory (nodejs/node#46777).
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, returnOnExit: true });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), {
  wasi_snapshot_preview1: wasi.wasiImport,
});
process.exitCode = wasi.start(instance);
