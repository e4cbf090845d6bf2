;; The adapter: its export "env.get" is the import "env" "get" of the compiler and of every program.
;; They have no memory, so it has its own. Address 0 is an iovec for the byte at 16.
(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_get" (func $arguments (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\10\00\00\00\01")

  ;; The next byte of stdin, or 0 at its end.
  (func (export "env.get") (result i32)
    (i32.store (i32.const 16) (i32.const 0))
    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
    (i32.load (i32.const 16)))

  (func (export "env.put") (param $byte i32)
    (i32.store (i32.const 16) (local.get $byte))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))

  (func (export "env.stop") (param $status i32) (result i32)
    (call $exit (local.get $status))
    unreachable)

  ;; The first byte of the first argument.
  (func (export "env.initial") (result i32)
    (drop (call $arguments (i32.const 32) (i32.const 1024)))
    (i32.load8_u (i32.load (i32.const 36)))))
