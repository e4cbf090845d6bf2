type 'a reply = Failed | Parsed of 'a * int

let succeed value _ at = Parsed (value, at)

let satisfy accepts text at =
  if at < String.length text && accepts text.[at] then Parsed (text.[at], at + 1) else Failed

let bind parser next text at =
  match parser text at with Failed -> Failed | Parsed (value, later) -> next value text later

let map parser change text at =
  match parser text at with Failed -> Failed | Parsed (value, later) -> Parsed (change value, later)

let either first second text at = match first text at with Failed -> second text at | parsed -> parsed

let many parser =
  let rec more sofar text at =
    match parser text at with
    | Failed -> Parsed (List.rev sofar, at)
    | Parsed (value, later) -> more (value :: sofar) text later in
  more []

let some parser = let rest = many parser in bind parser (fun first -> map rest (fun later -> first :: later))
let before parser other = bind parser (fun value -> map other (fun _ -> value))
let after other parser = bind other (fun _ -> parser)

let chain operand operator =
  let rec rest left =
    either (bind operator (fun combine -> bind operand (fun right -> rest (combine left right)))) (succeed left) in
  bind operand rest

let spaces = many (satisfy (fun letter -> letter = ' '))
let symbol (wanted : char) = before (satisfy (fun letter -> letter = wanted)) spaces
let digit = map (satisfy (fun letter -> letter >= '0' && letter <= '9')) (fun letter -> Char.code letter - 48)
let number = before (map (some digit) (List.fold_left (fun sum next -> 10 * sum + next) 0)) spaces
let operator letter combine = map (symbol letter) (fun _ -> combine)
let additive = either (operator '+' ( + )) (operator '-' ( - ))
let multiplicative = either (operator '*' (fun a b -> a * b mod 10007)) (operator '^' ( lxor ))
let opening, closing = (symbol '(', symbol ')')

let rec sum text at = chain (chain factor multiplicative) additive text at
and factor text at = either number (after opening (before sum closing)) text at

let rec formula depth seed =
  if depth = 0 then string_of_int (seed mod 1000)
  else
    let left = formula (depth - 1) (seed * 3 + 1) and right = formula (depth - 1) (seed * 5 + 2) in
    match seed mod 4 with
    | 0 -> "(" ^ left ^ " + " ^ right ^ ")"
    | 1 -> left ^ " * " ^ right
    | 2 -> "(" ^ left ^ "-" ^ right ^ ")"
    | _ -> left ^ " ^ " ^ right

let text = formula 12 1

let rec rounds count total =
  if count = 0 then total
  else match sum text 0 with
    | Parsed (value, at) -> rounds (count - 1) (total + value + at)
    | Failed -> failwith "no parse"

let () = Printf.printf "%d\n" (rounds 200 0)
