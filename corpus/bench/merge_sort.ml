let rec merge before left right =
  match left, right with
  | [], _ -> right
  | _, [] -> left
  | x :: xs, y :: ys -> if before y x then y :: merge before left ys else x :: merge before xs right

let rec deal items left right =
  match items with
  | [] -> (left, right)
  | x :: rest -> deal rest right (x :: left)

let rec sort before items =
  match items with
  | [] | [_] -> items
  | _ -> let left, right = deal items [] [] in merge before (sort before left) (sort before right)

let rec scrambled count seed items =
  if count = 0 then items else scrambled (count - 1) (seed * 48271 mod 2147483647) (seed mod 100000 :: items)

let rec checksum items sum =
  match items with
  | [] -> sum
  | x :: rest -> checksum rest ((sum * 31 + x) mod 1000000007)

let rec rounds count sum =
  if count = 0 then sum
  else rounds (count - 1) (checksum (sort (fun (a : int) b -> a < b) (scrambled 10000 count [])) sum)

let () = Printf.printf "%d\n" (rounds 100 0)
