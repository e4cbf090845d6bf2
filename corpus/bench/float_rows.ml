let matrix size (item : int -> int -> float) = Array.init size (fun i -> Array.init size (item i))

let product a b =
  let size = Array.length a in
  matrix size (fun i j ->
    let sum = ref 0.0 in
    for k = 0 to size - 1 do
      sum := !sum +. a.(i).(k) *. b.(k).(j)
    done;
    !sum)

let eliminate rows =
  let size = Array.length rows in
  for k = 0 to size - 2 do
    for i = k + 1 to size - 1 do
      let row = rows.(i) and pivot = rows.(k) in
      let factor = row.(k) /. pivot.(k) in
      for j = k to size - 1 do
        row.(j) <- row.(j) -. factor *. pivot.(j)
      done
    done
  done

let rec diffuse steps now later =
  if steps = 0 then now
  else begin
    for i = 1 to Array.length now - 2 do
      for j = 1 to Array.length now - 2 do
        later.(i).(j) <- 0.25 *. (now.(i - 1).(j) +. now.(i + 1).(j) +. now.(i).(j - 1) +. now.(i).(j + 1))
      done
    done;
    diffuse (steps - 1) later now
  end

let total rows = int_of_float (Array.fold_left (Array.fold_left ( +. )) 0.0 rows)
let pattern i j = float_of_int ((i * 7 + j * 13) mod 19) /. 19.0

let () =
  let system = matrix 600 (fun i j -> if i = j then 600.0 else pattern i j) in
  eliminate system;
  Printf.printf "%d\n"
    (total (product (matrix 320 pattern) (matrix 320 (Fun.flip pattern))) + total system
     + total (diffuse 1000 (matrix 200 pattern) (matrix 200 pattern)))
