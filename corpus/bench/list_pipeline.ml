let round offset =
  let numbers = List.init 1000 (fun i -> offset + i) in
  let scaled = List.map (fun n -> n * 7 + offset) numbers in
  let pairs = List.combine numbers (List.rev scaled) in
  let chosen = List.filter (fun (a, b) -> (a + b) mod 3 <> 0) pairs in
  let gaps = List.map (fun (a, b) -> b - a) chosen in
  List.fold_left (fun sum n -> sum + n) 0 (gaps @ numbers)

let rec rounds count sum = if count = 0 then sum else rounds (count - 1) (sum + round count)

let () = Printf.printf "%d\n" (rounds 6000 0)
