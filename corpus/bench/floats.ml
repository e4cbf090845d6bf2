type body = { x : float; y : float; dx : float; dy : float }

(* A loop over references, which OCaml keeps unboxed; it would box a recursive function's floats. *)
let escape cx cy =
  let x = ref 0.0 and y = ref 0.0 and steps = ref 0 in
  while not (!steps = 200 || !x *. !x +. !y *. !y > 4.0) do
    let next_x = !x *. !x -. !y *. !y +. cx in
    y := 2.0 *. !x *. !y +. cy;
    x := next_x;
    incr steps
  done;
  !steps

let rec mandelbrot pixel sum =
  if pixel = 480 * 480 then sum
  else
    let cx = float_of_int (pixel mod 480) /. 192.0 -. 2.0 in
    let cy = float_of_int (pixel / 480) /. 192.0 -. 1.25 in
    mandelbrot (pixel + 1) (sum + escape cx cy)

let advance body time =
  let squared = body.x *. body.x +. body.y *. body.y in
  let pull = time /. (squared *. sqrt squared) in
  let dx = body.dx -. body.x *. pull in
  let dy = body.dy -. body.y *. pull in
  { x = body.x +. dx *. time; y = body.y +. dy *. time; dx; dy }

let rec orbit body steps = if steps = 0 then body.x else orbit (advance body 0.001) (steps - 1)

let () =
  let last = orbit { x = 1.0; y = 0.0; dx = 0.0; dy = 1.1 } 6000000 in
  Printf.printf "%d\n" (mandelbrot 0 0 + int_of_float (1000000.0 *. last))
