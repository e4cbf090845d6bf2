let rec strike flags i step =
  if i < Array.length flags then (flags.(i) <- step; strike flags (i + step) step)

let rec count_primes flags i count =
  if i = Array.length flags then count
  else if flags.(i) = 0 then (strike flags (i * i) i; count_primes flags (i + 1) (count + 1))
  else count_primes flags (i + 1) count

let rec sieves count sum =
  if count = 0 then sum else sieves (count - 1) (count_primes (Array.init 100000 (fun _ -> 0)) 2 sum)

let size = 300

let dot a b row column =
  let rec add k sum =
    if k = size then sum else add (k + 1) (sum + a.(row * size + k) * b.(k * size + column)) in
  add 0 0

let a = Array.init (size * size) (fun i -> i mod 17)
let b = Array.init (size * size) (fun i -> i mod 13)
let product = Array.init (size * size) (fun i -> dot a b (i / size) (i mod size))

let () = Printf.printf "%d\n" (sieves 170 0 + Array.fold_left ( + ) 0 product)
