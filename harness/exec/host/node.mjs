// Runs the modules of plan.json once for each of its runs. All are beside this file.
// Run N adds a byte to
// `laps` as it starts, and writes N.stdout, N.stderr and N.json. If V8 cannot take the module at all,
// `refusal` says why. The work is done in a worker because only a worker's stack can be given a size.
import { appendFileSync, closeSync, existsSync, openSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { WASI } from "node:wasi";
import { Worker, isMainThread } from "node:worker_threads";

// Node keeps 192 KiB of a worker's stack for itself, and needs some to start.
const STACK_FOR_NODE = (192 + 64) * 1024;
const FIRST_MOUNT = 3;
const LARGEST_RESULT = 64;

const beside = (name) => new URL(name, import.meta.url);
const plan = JSON.parse(readFileSync(beside("plan.json"), "utf8"));

// `path` with every link and `..` resolved, as far as it exists.
function realPath(path, followsLast) {
  if (followsLast && existsSync(path)) return realpathSync.native(path);
  return join(realPath(dirname(path), true), basename(path));
}

// Node's WASI does not follow a link from one mount to another, so a path is restated under the
// mount that really holds it. For the length of the call, it borrows some of the guest's memory.
function followLinks(calls, mounts, memory) {
  const places = new Map(mounts.map(({ folder }, number) => [FIRST_MOUNT + number, folder]));
  const restating = (call, onSuccess) => (folder, flags, address, length, ...rest) => {
    const path = memory().toString("utf8", address, address + length);
    const asGiven = () => call(folder, flags, address, length, ...rest);
    if (!places.has(folder) || path === "" || path.startsWith("/")) return asGiven();
    const real = realPath(`${places.get(folder)}/${path}`, flags & 1);
    const holder = mounts.findIndex(({ host }) => real === host || real.startsWith(join(host, sep)));
    if (holder < 0) return asGiven();
    const restated = Buffer.from((relative(mounts[holder].folder, real) || ".") + (path.endsWith("/") ? "/" : ""));
    const result = rest.at(-1);
    const at = result < restated.length ? result + LARGEST_RESULT : 0;
    const borrowed = Buffer.from(memory().subarray(at, at + restated.length));
    restated.copy(memory(), at);
    const errno = call(FIRST_MOUNT + holder, flags, at, restated.length, ...rest);
    borrowed.copy(memory(), at);
    if (errno === 0) onSuccess?.(result, real);
    return errno;
  };
  return {
    ...calls,
    path_open: restating(calls.path_open, (result, real) => places.set(memory().readUInt32LE(result), real)),
    path_filestat_get: restating(calls.path_filestat_get),
    fd_close: (file) => (places.delete(file), calls.fd_close(file)),
  };
}

// Called straight from wasm, Node's WASI functions can crash the process when they start a collection.
// They also take an address of 2 GiB or more for a negative number.
function indirect([name, call]) {
  const unsigned = (value) => (typeof value === "number" ? value >>> 0 : value);
  return [name, (...values) => call(...values.map(unsigned))];
}

class Exit {
  constructor(status) {
    this.status = status;
  }
}

// Node's WASI has one memory, and a guest and its adapter may have one each.
function memoryChooser(wasi) {
  const setter = Object.getOwnPropertySymbols(wasi).find((symbol) => symbol.description === "kSetMemory");
  let chosen;
  return (memory) => {
    if (!memory) throw new WebAssembly.RuntimeError("the module calls WASI but does not export `memory`");
    if (!chosen) wasi.initialize({ exports: { memory } });
    else if (memory !== chosen) wasi[setter](memory);
    return (chosen = memory);
  };
}

// Instantiates each part of the assembly, and gives the export that a target names.
function link(modules, wasi, mounts) {
  const exported = {};
  const find = ({ role, name }) => exported[role]?.[name];
  const choose = memoryChooser(wasi);
  let memory;
  const calls = followLinks(wasi.wasiImport, mounts, () => Buffer.from(memory.buffer));
  const served = Object.fromEntries(Object.entries(calls).map(indirect));
  plan.assembly.parts.forEach(({ role, sources }, position) => {
    const imports = Object.create(null);
    WebAssembly.Module.imports(modules[position]).forEach(({ module, name }, number) => {
      const source = sources[number];
      const call = (...values) => {
        if (source.export && find(source.export)) return find(source.export)(...values);
        if (source !== "wasi" || !served[name]) {
          throw new WebAssembly.RuntimeError(`it called \`${module}.${name}\`, which nothing supplies`);
        }
        if (name === "proc_exit") throw new Exit(values[0]);
        memory = choose(exported[role]?.memory);
        return served[name](...values);
      };
      (imports[module] ??= Object.create(null))[name] = (source.export && find(source.export)) ?? call;
    });
    exported[role] = new WebAssembly.Instance(modules[position], imports).exports;
  });
  return find;
}

function run(modules, { args, env, mounts }, number) {
  const open = (stream, mode) => openSync(beside(`${number}.${stream}`), mode);
  const streams = { stdin: open("stdin", "r"), stdout: open("stdout", "w"), stderr: open("stderr", "w") };
  const wasi = new WASI({
    version: "preview1",
    args,
    env: Object.fromEntries(env),
    preopens: Object.fromEntries(mounts.map(({ guest, folder }) => [guest, folder])),
    ...streams,
  });
  try {
    const find = link(modules, wasi, mounts);
    for (const start of plan.assembly.starts) find(start)();
    return { status: find(plan.assembly.entry)() ?? 0 };
  } catch (error) {
    if (error instanceof Exit) return { status: error.status };
    const overflow = error instanceof RangeError && /call stack/.test(error.message);
    const isModules = error instanceof WebAssembly.RuntimeError || !(error instanceof Error);
    if (!overflow && !isModules) throw error;
    const frames = String(error.stack).matchAll(/^ +at (?:(.+) \(wasm:|wasm:.*(wasm-function\[\d+\]))/gm);
    return { error: String(error), overflow, backtrace: Array.from(frames, (frame) => frame[1] ?? frame[2]) };
  } finally {
    for (const stream of Object.values(streams)) {
      try {
        closeSync(stream);
      } catch {
        // The module has closed it.
      }
    }
  }
}

if (isMainThread) {
  const stackSizeMb = (plan.stack + STACK_FOR_NODE) / 2 ** 20;
  new Worker(new URL(import.meta.url), { resourceLimits: { stackSizeMb } });
} else {
  Error.stackTraceLimit = 64;
  try {
    const modules = plan.assembly.parts.map(({ role }) => new WebAssembly.Module(readFileSync(beside(`${role}.wasm`))));
    plan.runs.forEach((each, number) => {
      appendFileSync(beside("laps"), ".");
      writeFileSync(beside(`${number}.json`), JSON.stringify(run(modules, each, number)));
    });
  } catch (error) {
    if (!(error instanceof WebAssembly.CompileError)) throw error;
    writeFileSync(beside("refusal"), error.message);
  }
}
