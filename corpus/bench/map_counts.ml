let next seed = seed * 48271 mod 2147483647

let bump table key =
  Hashtbl.replace table key (if Hashtbl.mem table key then Hashtbl.find table key + 1 else 1)

let numbers = Hashtbl.create 16
let rec count_numbers left seed =
  if left > 0 then begin
    let key = seed mod 50000 in
    if left mod 1000 = 0 then Hashtbl.remove numbers key else bump numbers key;
    count_numbers (left - 1) (next seed)
  end

let words = Hashtbl.create 16
let rec count_words left seed =
  if left > 0 then begin
    bump words ("word" ^ string_of_int (seed mod 5000));
    count_words (left - 1) (next seed)
  end

let () =
  let total = ref 0 in
  count_numbers 1000000 1;
  count_words 400000 1;
  Hashtbl.iter (fun key count -> total := !total + key * count) numbers;
  Hashtbl.iter (fun key count -> total := !total + String.length key * count * count) words;
  Printf.printf "%d\n" !total
