let rec fibonacci n = if n < 2 then n else fibonacci (n - 1) + fibonacci (n - 2)

let rec takeuchi (x : int) y z =
  if y < x then takeuchi (takeuchi (x - 1) y z) (takeuchi (y - 1) z x) (takeuchi (z - 1) x y) else z

let rec ackermann m n =
  if m = 0 then n + 1
  else if n = 0 then ackermann (m - 1) 1
  else ackermann (m - 1) (ackermann m (n - 1))

let () = Printf.printf "%d\n" (fibonacci 37 + takeuchi 29 20 10 + ackermann 3 8)
