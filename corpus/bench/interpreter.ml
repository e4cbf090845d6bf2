type term =
  | Constant of int
  | Variable of int
  | Add of term * term
  | Subtract of term * term
  | IfBelow of term * term * term * term
  | Let of term * term
  | Function of term
  | Apply of term * term

type value = Number of int | Closure of term * value list

let rec lookup scope index =
  match scope with
  | [] -> failwith "unbound"
  | value :: outer -> if index = 0 then value else lookup outer (index - 1)

let number = function Number n -> n | Closure _ -> failwith "not a number"

let rec evaluate scope = function
  | Constant n -> Number n
  | Variable index -> lookup scope index
  | Add (a, b) -> Number (number (evaluate scope a) + number (evaluate scope b))
  | Subtract (a, b) -> Number (number (evaluate scope a) - number (evaluate scope b))
  | IfBelow (a, b, yes, no) ->
    evaluate scope (if number (evaluate scope a) < number (evaluate scope b) then yes else no)
  | Let (bound, body) -> evaluate (evaluate scope bound :: scope) body
  | Function body -> Closure (body, scope)
  | Apply (callee, argument) ->
    let closure = evaluate scope callee in
    match closure with
    | Closure (body, captured) -> evaluate (evaluate scope argument :: closure :: captured) body
    | Number _ -> failwith "not a function"

let fibonacci =
  Function (IfBelow (Variable 0, Constant 2, Variable 0,
    Let (Apply (Variable 1, Subtract (Variable 0, Constant 1)),
      Add (Variable 0, Apply (Variable 2, Subtract (Variable 1, Constant 2))))))

let () = Printf.printf "%d\n" (number (evaluate [] (Apply (fibonacci, Constant 32))))
