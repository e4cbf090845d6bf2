;; The calls in which `wasi_unstable` differs from preview 1, made through preview 1.
(module
  (import "wasi_snapshot_preview1" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_filestat_get" (func $stat (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_filestat_get" (func $path_stat (param i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "guest" "memory" (memory 0))
  (export "memory" (memory 0))

  ;; Its origins are current, end, start; preview 1's are start, current, end.
  (func (export "fd_seek") (param $file i32) (param $offset i64) (param $origin i32) (param $result i32) (result i32)
    (if (i32.lt_u (local.get $origin) (i32.const 3))
      (then (local.set $origin (i32.rem_u (i32.add (local.get $origin) (i32.const 1)) (i32.const 3)))))
    (call $seek (local.get $file) (local.get $offset) (local.get $origin) (local.get $result)))

  ;; Its filestat has a 32-bit link count, and so 56 bytes for preview 1's 64. The eight bytes before
  ;; it are borrowed, or those after it at the very start of memory.
  (func $borrowed (param $result i32) (result i32)
    (i32.add (local.get $result) (select (i32.const -8) (i32.const 56) (i32.ge_u (local.get $result) (i32.const 8)))))
  (func $wide (param $result i32) (result i32)
    (i32.sub (local.get $result) (select (i32.const 8) (i32.const 0) (i32.ge_u (local.get $result) (i32.const 8)))))
  (func $narrow (param $saved i64) (param $errno i32) (param $result i32) (result i32)
    (local $wide i32) (local $links i32)
    (local.set $wide (call $wide (local.get $result)))
    (if (i32.eqz (local.get $errno)) (then
      (local.set $links (i32.load offset=24 (local.get $wide)))
      (memory.copy (local.get $result) (local.get $wide) (i32.const 20))
      (i32.store offset=20 (local.get $result) (local.get $links))
      (memory.copy (i32.add (local.get $result) (i32.const 24)) (i32.add (local.get $wide) (i32.const 32)) (i32.const 32))))
    (i64.store (call $borrowed (local.get $result)) (local.get $saved))
    (local.get $errno))
  (func (export "fd_filestat_get") (param $file i32) (param $result i32) (result i32)
    (call $narrow
      (i64.load (call $borrowed (local.get $result)))
      (call $stat (local.get $file) (call $wide (local.get $result)))
      (local.get $result)))
  (func (export "path_filestat_get") (param i32 i32 i32 i32) (param $result i32) (result i32)
    (call $narrow
      (i64.load (call $borrowed (local.get $result)))
      (call $path_stat (local.get 0) (local.get 1) (local.get 2) (local.get 3) (call $wide (local.get $result)))
      (local.get $result)))

  ;; Its subscriptions have eight bytes more: an identifier before a clock, and padding after a file.
  ;; For the length of the call, those are moved to the end of the list.
  (func $spare (param $list i32) (param $number i32) (result i32)
    (local $at i32)
    (local.set $at (i32.add (local.get $list) (i32.mul (local.get $number) (i32.const 48))))
    (i32.add (local.get $at) (select (i32.const 48) (i32.const 16) (i32.load8_u offset=8 (local.get $at)))))
  (func (export "poll_oneoff") (param $list i32) (param $events i32) (param $count i32) (param $result i32) (result i32)
    (local $number i32) (local $at i32) (local $last i32) (local $word i64) (local $errno i32)
    (local.set $last (i32.sub (i32.add (local.get $list) (i32.mul (local.get $count) (i32.const 56))) (i32.const 8)))
    (loop $next (if (i32.lt_u (local.get $number) (local.get $count)) (then
      (local.set $word (i64.load (local.tee $at (call $spare (local.get $list) (local.get $number)))))
      (memory.copy (local.get $at) (i32.add (local.get $at) (i32.const 8)) (i32.sub (local.get $last) (local.get $at)))
      (i64.store (local.get $last) (local.get $word))
      (local.set $number (i32.add (local.get $number) (i32.const 1)))
      (br $next))))
    (local.set $errno (call $poll (local.get $list) (local.get $events) (local.get $count) (local.get $result)))
    (loop $back (if (local.get $number) (then
      (local.set $number (i32.sub (local.get $number) (i32.const 1)))
      (local.set $at (call $spare (local.get $list) (local.get $number)))
      (local.set $word (i64.load (local.get $last)))
      (memory.copy (i32.add (local.get $at) (i32.const 8)) (local.get $at) (i32.sub (local.get $last) (local.get $at)))
      (i64.store (local.get $at) (local.get $word))
      (br $back))))
    (local.get $errno)))
