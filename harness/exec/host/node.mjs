// Runs module.wasm once for each run in plan.json, both beside this file, and
// writes N.stdout, N.stderr and N.json for run N. The work is done in a worker
// because only a worker's stack can be given a size.
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { WASI } from "node:wasi";
import { Worker, isMainThread } from "node:worker_threads";

// Node keeps 192 KiB of a worker's stack for itself, and needs some to start.
const STACK_FOR_NODE = (192 + 64) * 1024;

const beside = (name) => new URL(name, import.meta.url);
const plan = JSON.parse(readFileSync(beside("plan.json"), "utf8"));

function run(module, { args, env, mounts }, number) {
  const open = (stream, mode) => openSync(beside(`${number}.${stream}`), mode);
  const streams = { stdin: open("stdin", "r"), stdout: open("stdout", "w"), stderr: open("stderr", "w") };
  const wasi = new WASI({
    version: "preview1",
    args,
    env: Object.fromEntries(env),
    preopens: Object.fromEntries(mounts),
    returnOnExit: true,
    ...streams,
  });
  // Called straight from wasm, Node's WASI functions can crash the process when they start a collection.
  const indirect = ([name, call]) => [name, (...values) => call(...values)];
  const imports = Object.fromEntries(Object.entries(wasi.wasiImport).map(indirect));
  try {
    return { status: wasi.start(new WebAssembly.Instance(module, { wasi_snapshot_preview1: imports })) };
  } catch (error) {
    const frames = String(error.stack).matchAll(/^ +at (?:(.+) \(wasm:|wasm:.*(wasm-function\[\d+\]))/gm);
    return {
      error: String(error),
      overflow: error instanceof RangeError && /call stack/.test(error.message),
      backtrace: Array.from(frames, (frame) => frame[1] ?? frame[2]),
    };
  } finally {
    Object.values(streams).forEach((stream) => closeSync(stream));
  }
}

if (isMainThread) {
  const stackSizeMb = (plan.stack + STACK_FOR_NODE) / 2 ** 20;
  new Worker(new URL(import.meta.url), { resourceLimits: { stackSizeMb } });
} else {
  Error.stackTraceLimit = 64;
  const module = new WebAssembly.Module(readFileSync(beside("module.wasm")));
  plan.runs.forEach((each, number) => {
    writeFileSync(beside(`${number}.json`), JSON.stringify(run(module, each, number)));
  });
}
