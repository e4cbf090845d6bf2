let next seed = seed * 48271 mod 2147483647

let rec change coins amount =
  if amount = 0 then []
  else
    match coins with
    | [] -> failwith "no way"
    | coin :: smaller when coin > amount -> change smaller amount
    | coin :: smaller -> (
        try coin :: change coins (amount - coin) with Failure _ -> change smaller amount)

let rec confirm_safe (column : int) distance queens =
  match queens with
  | [] -> ()
  | other :: earlier ->
    if other = column || abs (other - column) = distance then failwith "attacked"
    else confirm_safe column (distance + 1) earlier

let rec solutions (size : int) row column queens =
  if row = size then 1
  else if column = size then 0
  else
    (try confirm_safe column 1 queens; solutions size (row + 1) 0 (column :: queens) with Failure _ -> 0)
    + solutions size row (column + 1) queens

let squares = Array.init 100 (fun side -> side * side)
let fields = [| "12"; "-345"; "n/a"; "6789" |]

let rec look_up left seed total =
  if left = 0 then total
  else
    let square = try squares.(seed mod 125) with Invalid_argument _ -> 1 in
    let number = try int_of_string fields.(seed mod 4) with Failure _ -> 2 in
    look_up (left - 1) (next seed) (total + square + number)

let coins_for amount = try List.length (change [50; 20; 10; 4; 2] amount) with Failure _ -> 1000

let () =
  let coins = List.fold_left (fun sum amount -> sum + coins_for amount) 0 (List.init 141 (( + ) 100)) in
  Printf.printf "%d\n" (coins + solutions 11 0 0 [] + look_up 1000000 1 0)
