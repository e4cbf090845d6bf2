let compose f g = fun x -> g (f x)
let affine scale offset x = (scale * x + offset) land 1048575

let rec pipeline stages f =
  if stages = 0 then f else pipeline (stages - 1) (compose f (affine (2 * stages + 1) stages))

let rec iterate times f x = if times = 0 then x else iterate (times - 1) f (f x)

let rec fibonacci n next =
  if n < 2 then next n
  else fibonacci (n - 1) (fun a -> fibonacci (n - 2) (fun b -> next (a + b)))

let rec rounds count sum =
  if count = 0 then sum
  else
    let f = pipeline 12 (fun x -> x + count) in
    rounds (count - 1) (sum + iterate 500 f count + fibonacci 16 f)

let () = Printf.printf "%d\n" (rounds 6000 0)
