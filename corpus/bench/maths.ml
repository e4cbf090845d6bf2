(* Inlined, and loops over references, so that OCaml keeps the floats unboxed. *)
let[@inline] damped x = exp (-0.01 *. x) *. sin (3.0 *. x) +. log (1.0 +. x) *. cos x

let integral steps width =
  let sum = ref 0.0 in
  for step = 0 to steps - 1 do
    sum := !sum +. damped ((float_of_int step +. 0.5) *. width)
  done;
  !sum *. width

let next seed = (seed * 1103515245 + 12345) land 0x7FFFFFFF
let[@inline] uniform seed = (float_of_int seed +. 0.5) /. 2147483648.0

let[@inline] payoff normal =
  let gain = 100.0 *. exp (0.03 +. 0.2 *. normal) -. 105.0 in
  if gain > 0.0 then gain else 0.0

let payoffs pairs =
  let seed = ref 1 and sum = ref 0.0 in
  for _ = 1 to pairs do
    let radius = sqrt (-2.0 *. log (uniform !seed)) in
    let angle = 2.0 *. Float.pi *. uniform (next !seed) in
    seed := next (next !seed);
    sum := !sum +. payoff (radius *. cos angle) +. payoff (radius *. sin angle)
  done;
  !sum

let () =
  Printf.printf "%d\n"
    (int_of_float (1000.0 *. integral 4000000 0.00005) + int_of_float (payoffs 2500000 /. 1000.0))
