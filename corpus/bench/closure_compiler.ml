type expression =
  | Literal of int
  | Slot of int
  | Plus of expression * expression
  | Minus of expression * expression
  | Times of expression * expression
  | Quotient of expression * expression
  | Modulo of expression * expression

type condition =
  | Below of expression * expression
  | Same of expression * expression
  | Negation of condition
  | Both of condition * condition

type statement =
  | Assign of int * expression
  | Sequence of statement list
  | Branch of condition * statement * statement
  | Repeat of condition * statement

let rec compile_expression expression : int array -> int =
  let operands a b = (compile_expression a, compile_expression b) in
  match expression with
  | Literal n -> fun _ -> n
  | Slot index -> fun slots -> slots.(index)
  | Plus (a, b) -> let a, b = operands a b in fun slots -> a slots + b slots
  | Minus (a, b) -> let a, b = operands a b in fun slots -> a slots - b slots
  | Times (a, b) -> let a, b = operands a b in fun slots -> a slots * b slots
  | Quotient (a, b) -> let a, b = operands a b in fun slots -> a slots / b slots
  | Modulo (a, b) -> let a, b = operands a b in fun slots -> a slots mod b slots

let rec compile_condition = function
  | Below (a, b) ->
    let a, b = (compile_expression a, compile_expression b) in fun slots -> a slots < b slots
  | Same (a, b) ->
    let a, b = (compile_expression a, compile_expression b) in fun slots -> a slots = b slots
  | Negation a -> let a = compile_condition a in fun slots -> not (a slots)
  | Both (a, b) ->
    let a, b = (compile_condition a, compile_condition b) in fun slots -> a slots && b slots

let rec compile = function
  | Assign (index, value) ->
    let value = compile_expression value in fun slots -> slots.(index) <- value slots
  | Sequence [] -> fun _ -> ()
  | Sequence [ only ] -> compile only
  | Sequence (first :: rest) ->
    let first, rest = (compile first, compile (Sequence rest)) in
    fun slots -> first slots; rest slots
  | Branch (test, yes, no) ->
    let test, yes, no = (compile_condition test, compile yes, compile no) in
    fun slots -> if test slots then yes slots else no slots
  | Repeat (test, body) ->
    let test, body = (compile_condition test, compile body) in
    fun slots -> while test slots do body slots done

let total, start, n, divisor = (0, 1, 2, 3)
let add index amount = Assign (index, Plus (Slot index, Literal amount))

let each_start first limit body =
  Sequence [
    Assign (start, Literal first);
    Repeat (Below (Slot start, Literal limit), Sequence (body @ [ add start 1 ]));
  ]

let collatz_steps = each_start 1 40000 [
  Assign (n, Slot start);
  Repeat (Below (Literal 1, Slot n), Sequence [
    Branch (Same (Modulo (Slot n, Literal 2), Literal 0),
      Assign (n, Quotient (Slot n, Literal 2)),
      Assign (n, Plus (Times (Literal 3, Slot n), Literal 1)));
    add total 1;
  ]);
]

let is_in_range = Negation (Below (Slot start, Times (Slot divisor, Slot divisor)))

let less_the_primes = each_start 2 150000 [
  Assign (divisor, Literal 2);
  Repeat (Both (is_in_range, Negation (Same (Modulo (Slot start, Slot divisor), Literal 0))), add divisor 1);
  Branch (is_in_range, Sequence [], Assign (total, Minus (Slot total, Literal 1)));
]

let () =
  let slots = Array.make 4 0 in
  compile (Sequence [ collatz_steps; less_the_primes ]) slots;
  Printf.printf "%d\n" slots.(total)
