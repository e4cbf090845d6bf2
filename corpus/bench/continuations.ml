type tree = Leaf | Node of tree * int * tree

let rec grow low high next =
  if low > high then next Leaf
  else
    let middle = (low + high) / 2 in
    grow low (middle - 1) (fun left -> grow (middle + 1) high (fun right -> next (Node (left, middle, right))))

let rec weigh tree next =
  match tree with
  | Leaf -> next 0
  | Node (left, n, right) -> weigh left (fun a -> weigh right (fun b -> next (a + n + b)))

let rec is_safe column distance = function
  | [] -> true
  | queen :: others -> queen <> column && abs (queen - column) <> distance && is_safe column (distance + 1) others

let rec place size row queens count retry =
  let rec attempt column count =
    if column = size then retry count
    else if is_safe column 1 queens then
      place size (row + 1) (column :: queens) count (fun count -> attempt (column + 1) count)
    else attempt (column + 1) count in
  if row = size then retry (count + 1) else attempt 0 count

type pattern = Letter of char | Then of pattern * pattern | Or of pattern * pattern | Star of pattern

let rec matches pattern text at next =
  match pattern with
  | Letter letter -> at < String.length text && text.[at] = letter && next (at + 1)
  | Then (first, second) -> matches first text at (fun later -> matches second text later next)
  | Or (first, second) -> matches first text at next || matches second text at next
  | Star inner -> matches inner text at (fun later -> later > at && matches pattern text later next) || next at

let rec spell n = if n = 0 then "" else spell (n / 2) ^ (if n land 1 = 1 then "b" else "a")
let any = Or (Letter 'a', Letter 'b')
let pattern = Then (Star any, Then (Letter 'b', Then (Star (Then (any, any)), Then (Letter 'a', Letter 'a'))))
let words = List.init 2000 (fun n -> spell ((n + 1) * 7919))

let count_words () =
  List.length (List.filter (fun word -> matches pattern word 0 (fun at -> at = String.length word)) words)

let rec repeat times sum work = if times = 0 then sum else repeat (times - 1) (sum + work ()) work

let () =
  Printf.printf "%d\n"
    (repeat 1000 0 (fun () -> grow 1 4000 (fun tree -> weigh tree Fun.id))
     + repeat 5 0 (fun () -> place 10 0 [] 0 Fun.id) + repeat 40 0 count_words)
