type tree = Leaf | Node of tree * int * tree

let rec build depth label =
  if depth = 0 then Leaf else Node (build (depth - 1) (label + 1), label, build (depth - 1) (label + 2))

let rec total = function
  | Leaf -> 0
  | Node (left, label, right) -> total left + label + total right

let rec repeat count depth sum =
  if count = 0 then sum else repeat (count - 1) depth (sum + total (build depth count))

let rec depths depth sum =
  if depth > 16 then sum else depths (depth + 4) (repeat (1 lsl (23 - depth)) depth sum)

let long_lived = build 18 0
let () = let sum = depths 4 0 in Printf.printf "%d\n" (sum + total long_lived)
