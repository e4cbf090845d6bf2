let rec collatz n steps =
  if n = 1 then steps
  else if n mod 2 = 0 then collatz (n / 2) (steps + 1)
  else collatz (3 * n + 1) (steps + 1)

let rec longest n best =
  if n = 0 then best
  else let steps = collatz n 0 in longest (n - 1) (if steps > best then steps else best)

let rec digit_sum n sum = if n = 0 then sum else digit_sum (n / 10) (sum + n mod 10)

let rec sequence count seed sum =
  if count = 0 then sum else sequence (count - 1) (seed * 48271 mod 2147483647) (digit_sum seed sum)

let () = Printf.printf "%d\n" (longest 500000 0 + sequence 6000000 1 0)
