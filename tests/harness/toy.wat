;; A toy compiler for WebAssembly text, in which the tests replace the words in capitals.
;; It copies the program on its stdin to its stdout. With no program it "compiles itself":
;; it copies the file that its own data names, so that a test can lay out any chain of stages.
(import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_sizes_get" (func $environment (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "args_sizes_get" (func $arguments (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_filestat_get" (func $stat (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_readdir" (func $list (param i32 i32 i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_open"
  (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_get" (func $variables (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "args_get" (func $words (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_pwrite" (func $write_at (param i32 i32 i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_filestat_set_size" (func $resize (param i32 i64) (result i32)))
(memory (export "memory") 2)
(data (i32.const 100) "NEXT")
(data (i32.const 400) "(@custom \"stamp\" \"")
(data (i32.const 420) "\")")
(data (i32.const 500) "TEXT")

(func $length (param $text i32) (result i32) (local $end i32)
  (loop (if (i32.load8_u (i32.add (local.get $text) (local.get $end)))
    (then (local.set $end (i32.add (local.get $end) (i32.const 1))) (br 1))))
  (local.get $end))

(func $write (param $file i32) (param $address i32) (param $length i32)
  (i32.store (i32.const 0) (local.get $address))
  (i32.store (i32.const 4) (local.get $length))
  (drop (call $fd_write (local.get $file) (i32.const 0) (i32.const 1) (i32.const 8))))

(func $say (param $file i32)
  (call $write (local.get $file) (i32.const 500) (call $length (i32.const 500))))

;; Reads a whole file to address 4096, and gives its length.
(func $read (param $file i32) (result i32) (local $total i32)
  (loop
    (i32.store (i32.const 0) (i32.add (i32.const 4096) (local.get $total)))
    (i32.store (i32.const 4) (i32.const 60000))
    (drop (call $fd_read (local.get $file) (i32.const 0) (i32.const 1) (i32.const 8)))
    (local.set $total (i32.add (local.get $total) (i32.load (i32.const 8))))
    (br_if 0 (i32.load (i32.const 8))))
  (local.get $total))

;; Opens a file to read, or with `$create` to write. A failure is the exit status.
(func $open (param $folder i32) (param $name i32) (param $create i32) (result i32) (local $errno i32)
  (local.set $errno (call $path_open (local.get $folder) (i32.const 1)
    (local.get $name) (call $length (local.get $name)) (local.get $create)
    (select (i64.const 64) (i64.const 2) (local.get $create)) (i64.const 0) (i32.const 0) (i32.const 12)))
  (if (local.get $errno) (then (call $exit (local.get $errno))))
  (i32.load (i32.const 12)))

;; Adds a custom section made from the 256 bytes at address 1024.
(func $stamp (local $at i32)
  (loop
    (i32.store8 offset=1024 (local.get $at)
      (i32.add (i32.const 97) (i32.rem_u (i32.load8_u offset=1024 (local.get $at)) (i32.const 23))))
    (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (i32.const 256))))
  (call $write (i32.const 1) (i32.const 400) (i32.const 18))
  (call $write (i32.const 1) (i32.const 1024) (i32.const 256))
  (call $write (i32.const 1) (i32.const 420) (i32.const 2)))

(func $compile_itself (local $length i32)
  (local.set $length (call $read (call $open (i32.const 3) (i32.const 100) (i32.const 0))))
  BEFORE
  (call $write (i32.const 1) (i32.const 4096) (local.get $length))
  AFTER)

(func $main (export "_start") (local $length i32)
  (if (i32.eqz (local.tee $length (call $read (i32.const 0)))) (then (return (call $compile_itself))))
  (call $write (i32.const 1) (i32.const 4096) (local.get $length))
  PROGRAM)
