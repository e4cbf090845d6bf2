// Loaded before a Node runner's own script. It replaces the clocks and the random sources, those of
// node:wasi too, with ones that repeat. `settings.json` beside this file chooses them, and the file
// `drew` appears there when anything asks for randomness. `thrown` names an exception that ended it.
const crypto = require("node:crypto");
const fs = require("node:fs");
const { isVaried, seed, flip } = require("./settings.json");

process.on("uncaughtExceptionMonitor", (error) => {
  const isHandled = process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback();
  if (isHandled || !require("node:worker_threads").isMainThread) return;
  const words = error instanceof Error ? String(error) : require("node:util").inspect(error);
  fs.writeFileSync(`${__dirname}/thrown`, words.split("\n")[0].slice(0, 200));
});

const START = isVaried ? 1893553445678 : 946684800000;
const STEP = isVaried ? 7 : 1;
let elapsed = isVaried ? 86400123 : 0;
const tick = () => (elapsed += STEP);
const now = () => START + tick();

Date.now = now;
globalThis.Date = new Proxy(Date, {
  apply: (Real) => new Real(now()).toString(),
  construct: (Real, values, target) => Reflect.construct(Real, values.length ? values : [now()], target),
});
Object.defineProperties(performance, { now: { value: tick, writable: true }, timeOrigin: { value: START } });
process.uptime = () => tick() / 1e3;
process.hrtime = ([seconds, nanoseconds] = [0, 0]) => {
  const since = tick() * 1e6 - seconds * 1e9 - nanoseconds;
  return [Math.floor(since / 1e9), since % 1e9];
};
process.hrtime.bigint = () => BigInt(tick()) * 1000000n;

let draws = 0;
function fill(target, offset = 0, length = target.byteLength - offset) {
  if (draws === 0) fs.writeFileSync(`${__dirname}/drew`, "");
  const bytes = crypto.createHash("shake128", { outputLength: length }).update(`${seed} ${draws++}`).digest();
  new Uint8Array(target.buffer ?? target, (target.byteOffset ?? 0) + offset, length).set(bytes.map((byte) => byte ^ flip));
  return target;
}
const answer = (value, callback) => (callback ? process.nextTick(callback, null, value) : value);
const randomUUID = () => fill(Buffer.alloc(15)).toString("hex").replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");

Math.random = () => fill(Buffer.alloc(6)).readUIntBE(0, 6) / 2 ** 48;
Object.assign(crypto.webcrypto, { getRandomValues: (target) => fill(target), randomUUID });
Object.assign(crypto, {
  randomUUID,
  randomFillSync: fill,
  randomFill: (...values) => answer(fill(...values.slice(0, -1)), values.at(-1)),
  randomBytes: (length, callback) => answer(fill(Buffer.alloc(length)), callback),
  randomInt(...values) {
    const [most, least = 0] = values.filter((value) => typeof value === "number").reverse();
    return answer(least + Math.floor(Math.random() * (most - least)), values.find((value) => typeof value === "function"));
  },
});

// Loading node:wasi warns with the process's number, which would be a diagnostic that never repeats.
const { emitWarning } = process;
process.emitWarning = () => {};
const wasi = require("node:wasi");
process.emitWarning = emitWarning;

wasi.WASI = class extends wasi.WASI {
  #memory;
  constructor(options) {
    super(options);
    this.wasiImport.random_get = (address, length) => (fill(this.#memory.buffer, address >>> 0, length >>> 0), 0);
    this.wasiImport.clock_time_get = (clock, precision, result) => {
      new DataView(this.#memory.buffer).setBigUint64(result >>> 0, BigInt(now()) * 1000000n, true);
      return 0;
    };
  }
  start(instance) {
    this.#memory = instance.exports.memory;
    return super.start(instance);
  }
  initialize(instance) {
    this.#memory = instance.exports.memory;
    return super.initialize(instance);
  }
  finalizeBindings(instance, options) {
    this.#memory = options?.memory ?? instance.exports.memory;
    return super.finalizeBindings(instance, options);
  }
};
require("node:module").syncBuiltinESMExports();
