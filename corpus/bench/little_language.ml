(* ---- Helpers *)

exception Complaint of string

let complain message = raise (Complaint message)
let attempt work = try work () with Complaint message -> ["error: " ^ message]

let complain_at line message = complain (Printf.sprintf "line %d: %s" line message)

let rec repeated count item = if count = 0 then [] else item :: repeated (count - 1) item

(* ---- The lexer *)

type token =
  | Number of int
  | Quoted of string
  | Lower of string
  | Upper of string
  | TypeName of string
  | Symbol of string
  | EndOfText

type lexeme = { token : token; line : int }

let keywords = Hashtbl.create 16

let _ = List.iter (fun word -> Hashtbl.replace keywords word ()) [
  "and"; "do"; "else"; "end"; "false"; "for"; "fun"; "if"; "in"; "let"; "match"; "rec"; "then"; "to";
  "true"; "type"; "while"; "with"
]

let long_symbols = ["->"; "::"; "=="; "!="; "<="; ">="; "&&"; "||"; "++"]

let code_at text at = if at < String.length text then Char.code (text.[at]) else 0
let is_numeral code = code >= 48 && code <= 57
let is_capital code = code >= 65 && code <= 90
let is_small code = code >= 97 && code <= 122 || code = 95
let is_word_part code = is_small code || is_capital code || is_numeral code
let (newline, space, hash, apostrophe, backquote) = (10, 32, 35, 39, 96)

let rec skip_while text at belongs =
  if at < String.length text && belongs (code_at text at) then skip_while text (at + 1) belongs else at

let scan text at line =
  let code = code_at text at in
  if is_numeral code then
    let stop = skip_while text at is_numeral in
    (Number (int_of_string (String.sub text at (stop - at))), stop)
  else if is_word_part code || code = apostrophe then
    let stop = skip_while text (at + 1) is_word_part in
    let word = String.sub text at (stop - at) in
    if is_capital code then (Upper word, stop)
    else if code = apostrophe then (TypeName word, stop)
    else if Hashtbl.mem keywords word then (Symbol word, stop)
    else (Lower word, stop)
  else if code = backquote then
    let start = at + 1 in
    let stop = skip_while text start (fun next -> next <> backquote && next <> newline) in
    if code_at text stop <> backquote then complain_at line "this text has no end"
    else (Quoted (String.sub text start (stop - start)), stop + 1)
  else
    let starts symbol = code_at symbol 0 = code && code_at symbol 1 = code_at text (at + 1) in
    let stop = if List.exists starts long_symbols then at + 2 else at + 1 in
    (Symbol (String.sub text at (stop - at)), stop)

let tokenise text =
  let lexemes = Dynarray.create () in
  let rec from at line =
    let code = code_at text at in
    if at = String.length text then Dynarray.add_last lexemes { token = EndOfText; line }
    else if code = newline then from (at + 1) (line + 1)
    else if code = space then from (at + 1) line
    else if code = hash then from (skip_while text at (fun next -> next <> newline)) line
    else
      let (token, stop) = scan text at line in
      Dynarray.add_last lexemes { token; line }; from stop line in
  from 0 1; lexemes

let describe_token token =
  match token with
  | Number n -> string_of_int n
  | Quoted text -> Printf.sprintf "`%s`" text
  | Lower word | Upper word | TypeName word | Symbol word -> Printf.sprintf "'%s'" word
  | EndOfText -> "the end"

(* ---- Syntax *)

type literal = IntLiteral of int | BoolLiteral of bool | TextLiteral of string

type pattern =
  | Anything
  | Binding of string
  | Exactly of literal
  | Parts of pattern list
  | Case of string * pattern list

type expr =
  | Literal of literal
  | Variable of string
  | Tuple of expr list
  | Construct of string * expr list
  | Lambda of string list * expr
  | Call of expr * expr list
  | Binary of string * expr * expr
  | If of expr * expr * expr
  | Let of string * expr * expr
  | LetRec of string * string list * expr * expr
  | Match of expr * (pattern * expr) list
  | Sequence of expr * expr
  | While of expr * expr
  | For of string * expr * expr * expr

type written_type = WrittenVariable of string | Written of string * written_type list

type declaration =
  | DeclareType of string * string list * (string * written_type list) list
  | DeclareValue of string * expr
  | DeclareFunctions of (string * expr) list

let nothing = Tuple []

let precedence symbol =
  match symbol with
  | "||" -> 1
  | "&&" -> 2
  | "==" | "!=" | "<" | "<=" | ">" | ">=" -> 3
  | "::" | "++" -> 4
  | "+" | "-" -> 5
  | "*" | "/" | "%" -> 6
  | _ -> 0

let groups_right symbol = precedence symbol = 4

(* ---- The parser *)

type cursor = { lexemes : lexeme Dynarray.t; position : int ref }

let current cursor = (Dynarray.get cursor.lexemes (!(cursor.position))).token
let current_line cursor = (Dynarray.get cursor.lexemes (!(cursor.position))).line
let advance cursor = cursor.position := !(cursor.position) + 1

let unexpected cursor wanted =
  complain_at (current_line cursor) (Printf.sprintf "expected %s, found %s" wanted (describe_token (current cursor)))

let accept cursor wanted =
  match current cursor with
  | Symbol symbol when symbol = wanted -> (advance cursor; true)
  | _ -> false

let expect cursor wanted =
  if not (accept cursor wanted) then unexpected cursor (Printf.sprintf "'%s'" wanted)

let after cursor symbol parse = expect cursor symbol; parse cursor

let lower_name cursor =
  match current cursor with
  | Lower name -> (advance cursor; name)
  | _ -> unexpected cursor "a name"

let rec separated cursor separator parse =
  let first = parse cursor in
  if accept cursor separator then first :: separated cursor separator parse else [first]

let items_until cursor closing parse =
  if accept cursor closing then []
  else let items = separated cursor "," parse in expect cursor closing; items

let optional_arguments cursor parse =
  if accept cursor "(" then items_until cursor ")" parse else []

let parameters cursor = expect cursor "("; items_until cursor ")" lower_name

let literal_of token =
  match token with
  | Number n -> Some (IntLiteral n)
  | Quoted text -> Some (TextLiteral text)
  | Symbol "true" -> Some (BoolLiteral true)
  | Symbol "false" -> Some (BoolLiteral false)
  | _ -> None

let rec parse_pattern cursor =
  let head = simple_pattern cursor in
  if accept cursor "::" then Case ("Cons", [head; parse_pattern cursor]) else head

and simple_pattern cursor =
  match (literal_of (current cursor), current cursor) with
  | (Some literal, _) -> (advance cursor; Exactly literal)
  | (_, Lower name) -> (advance cursor; if name = "_" then Anything else Binding name)
  | (_, Upper name) -> (advance cursor; Case (name, optional_arguments cursor parse_pattern))
  | _ when accept cursor "(" ->
    (match items_until cursor ")" parse_pattern with | [only] -> only | parts -> Parts parts)
  | _ when accept cursor "[" ->
    let items = List.rev (items_until cursor "]" parse_pattern) in
    List.fold_left (fun tail head -> Case ("Cons", [head; tail])) (Case ("Nil", [])) items
  | _ -> unexpected cursor "a pattern"

let rec parse_expr cursor =
  let first = parse_statement cursor in
  if accept cursor ";" then Sequence (first, parse_expr cursor) else first

and parse_statement cursor =
  if accept cursor "let" then parse_let cursor
  else if accept cursor "fun" then
    let names = parameters cursor in
    Lambda (names, after cursor "->" parse_statement)
  else if accept cursor "if" then
    let test = parse_expr cursor in
    let yes = after cursor "then" parse_statement in
    If (test, yes, if accept cursor "else" then parse_statement cursor else nothing)
  else parse_binary cursor 1

and parse_let cursor =
  if accept cursor "rec" then
    let name = lower_name cursor in
    let names = parameters cursor in
    let body = after cursor "=" parse_expr in
    LetRec (name, names, body, after cursor "in" parse_expr)
  else
    let pattern = parse_pattern cursor in
    let bound = after cursor "=" parse_expr in
    let rest = after cursor "in" parse_expr in
    match pattern with
    | Binding name -> Let (name, bound, rest)
    | _ -> Match (bound, [(pattern, rest)])

and parse_binary cursor loosest =
  let rec extend left =
    match current cursor with
    | Symbol symbol when precedence symbol >= loosest ->
      let level = if groups_right symbol then precedence symbol else precedence symbol + 1 in
      let right = after cursor symbol (fun cursor -> parse_binary cursor level) in
      extend (if symbol = "::" then Construct ("Cons", [left; right]) else Binary (symbol, left, right))
    | _ -> left in
  extend (parse_calls cursor (parse_atom cursor))

and parse_calls cursor callee =
  if accept cursor "(" then parse_calls cursor (Call (callee, items_until cursor ")" parse_statement))
  else callee

and parse_atom cursor =
  match (literal_of (current cursor), current cursor) with
  | (Some literal, _) -> (advance cursor; Literal literal)
  | (_, Lower name) -> (advance cursor; Variable name)
  | (_, Upper name) -> (advance cursor; Construct (name, optional_arguments cursor parse_statement))
  | _ when accept cursor "(" ->
    (match items_until cursor ")" parse_expr with | [only] -> only | parts -> Tuple parts)
  | _ when accept cursor "[" ->
    let items = List.rev (items_until cursor "]" parse_statement) in
    List.fold_left (fun tail head -> Construct ("Cons", [head; tail])) (Construct ("Nil", [])) items
  | _ when accept cursor "match" ->
    let subject = parse_expr cursor in
    let arms = after cursor "with" parse_arms in
    expect cursor "end"; Match (subject, arms)
  | _ when accept cursor "while" ->
    let test = parse_expr cursor in
    While (test, parse_loop_body cursor)
  | _ when accept cursor "for" ->
    let name = lower_name cursor in
    let first = after cursor "=" parse_expr in
    let last = after cursor "to" parse_expr in
    For (name, first, last, parse_loop_body cursor)
  | _ -> unexpected cursor "an expression"

and parse_arms cursor =
  if not (accept cursor "|") then []
  else
    let pattern = parse_pattern cursor in
    let body = after cursor "->" parse_expr in
    (pattern, body) :: parse_arms cursor

and parse_loop_body cursor =
  let body = after cursor "do" parse_expr in
  expect cursor "end"; body

let type_variable cursor =
  match current cursor with
  | TypeName name -> (advance cursor; name)
  | _ -> unexpected cursor "a type variable"

let rec parse_type cursor =
  match current cursor with
  | TypeName _ -> WrittenVariable (type_variable cursor)
  | Lower name -> (advance cursor; Written (name, optional_arguments cursor parse_type))
  | _ ->
    let parts = after cursor "(" (fun cursor -> items_until cursor ")" parse_type) in
    if accept cursor "->" then Written ("->", parse_type cursor :: parts) else Written ("*", parts)

let parse_constructor cursor =
  match current cursor with
  | Upper name -> (advance cursor; (name, optional_arguments cursor parse_type))
  | _ -> unexpected cursor "a constructor"

let parse_definition cursor =
  let name = lower_name cursor in
  if accept cursor "=" then (name, parse_expr cursor)
  else
    let names = parameters cursor in
    (name, Lambda (names, after cursor "=" parse_expr))

let parse_declaration cursor =
  if accept cursor "type" then
    let name = lower_name cursor in
    let variables = optional_arguments cursor type_variable in
    DeclareType (name, variables, after cursor "=" (fun cursor -> separated cursor "|" parse_constructor))
  else if not (accept cursor "let") then unexpected cursor "a declaration"
  else if accept cursor "rec" then DeclareFunctions (separated cursor "and" parse_definition)
  else
    let (name, bound) = parse_definition cursor in
    DeclareValue (name, bound)

let cursor_on text = { lexemes = tokenise text; position = ref 0 }

let parse_program text =
  let cursor = cursor_on text in
  let rec more parsed =
    match current cursor with
    | EndOfText -> List.rev parsed
    | _ -> let line = current_line cursor in more ((line, parse_declaration cursor) :: parsed) in
  more []

(* ---- The printer, which gives text that parses to the same tree *)

let bracketed items = "(" ^ String.concat ", " items ^ ")"
let applied name items = match items with | [] -> name | _ -> name ^ bracketed items

let print_literal literal =
  match literal with
  | IntLiteral n -> string_of_int n
  | BoolLiteral truth -> if truth then "true" else "false"
  | TextLiteral text -> Printf.sprintf "`%s`" text

let rec print_pattern pattern =
  match pattern with
  | Anything -> "_"
  | Binding name -> name
  | Exactly literal -> print_literal literal
  | Parts parts -> bracketed (List.map print_pattern parts)
  | Case (name, parts) -> applied name (List.map print_pattern parts)

let rec print_expr expr =
  match expr with
  | Lambda (names, body) -> Printf.sprintf "fun %s -> %s" (bracketed names) (print_operand body 1)
  | If (test, yes, no) -> Printf.sprintf "if %s then %s else %s" (print_expr test) (print_operand yes 1) (print_operand no 1)
  | Let (name, bound, rest) -> Printf.sprintf "let %s = %s in %s" name (print_expr bound) (print_expr rest)
  | LetRec (name, names, body, rest) ->
    Printf.sprintf "let rec %s%s = %s in %s" name (bracketed names) (print_expr body) (print_expr rest)
  | Sequence (first, rest) -> Printf.sprintf "%s; %s" (print_operand first 1) (print_expr rest)
  | _ -> print_operand expr 1

and print_all items = List.map (fun item -> print_operand item 1) items

and print_operand expr loosest =
  match expr with
  | Literal literal -> print_literal literal
  | Variable name -> name
  | Tuple parts -> bracketed (print_all parts)
  | Construct (name, parts) -> applied name (print_all parts)
  | Call (callee, arguments) -> print_operand callee 7 ^ bracketed (print_all arguments)
  | Binary (symbol, left, right) when precedence symbol >= loosest ->
    let level = precedence symbol in
    let (on_left, on_right) = if groups_right symbol then (level + 1, level) else (level, level + 1) in
    Printf.sprintf "%s %s %s" (print_operand left on_left) symbol (print_operand right on_right)
  | Match (subject, arms) ->
    let printed = List.map (fun arm -> Printf.sprintf " | %s -> %s" (print_pattern (fst arm)) (print_expr (snd arm))) arms in
    "match " ^ print_expr subject ^ " with" ^ String.concat "" printed ^ " end"
  | While (test, body) -> Printf.sprintf "while %s do %s end" (print_expr test) (print_expr body)
  | For (name, first, last, body) ->
    Printf.sprintf "for %s = %s to %s do %s end" name (print_expr first) (print_expr last) (print_expr body)
  | _ -> bracketed [print_expr expr]

let check_printing expr =
  let text = print_expr expr in
  if parse_expr (cursor_on text) <> expr then complain (Printf.sprintf "this does not read back: %s" text)

(* ---- Types *)

type ty = Applied of string * ty list | Unknown of int * link ref | Generic of int
and link = Free of int | Linked of ty

type constructor = { tag : int; scheme : ty; family : (string * int) list }

type checker = {
  globals : (string, ty) Hashtbl.t;
  constructors : (string, constructor) Hashtbl.t;
  unknowns : int ref;
  at_line : int ref;
  warnings : string Dynarray.t
}

type scope = { locals : (string * ty) list; depth : int }

let int_type = Applied ("int", [])
let bool_type = Applied ("bool", [])
let text_type = Applied ("text", [])
let unit_type = Applied ("*", [])
let function_type given result = Applied ("->", result :: given)

let type_error checker message = complain_at (!(checker.at_line)) message

let fresh checker depth =
  checker.unknowns := !(checker.unknowns) + 1;
  Unknown (!(checker.unknowns), ref (Free depth))

let rec resolve ty =
  match ty with
  | Unknown (_, link) ->
    (match !link with
     | Linked target -> let found = resolve target in link := Linked found; found
     | Free _ -> ty)
  | _ -> ty

let type_printer () =
  let letters = Hashtbl.create 16 in
  let rec describe ty =
    match resolve ty with
    | Unknown (id, _) | Generic id ->
        if not (Hashtbl.mem letters id) then Hashtbl.replace letters id (Hashtbl.length letters);
        let start = Hashtbl.find letters id mod 26 in
        let stop = start + 1 in
        "'" ^ String.sub "abcdefghijklmnopqrstuvwxyz" start (stop - start)
    | Applied ("->", (result :: given)) ->
      let before = bracketed (List.map describe given) in
      before ^ " -> " ^ describe result
    | Applied ("*", parts) -> bracketed (List.map describe parts)
    | Applied (name, parts) -> applied name (List.map describe parts) in
  describe

let rec may_hold id depth ty =
  match resolve ty with
  | Unknown (other, link) ->
      (match !link with | Free own when own > depth -> link := Free depth | _ -> ());
      other <> id
  | Applied (_, parts) -> List.for_all (may_hold id depth) parts
  | Generic _ -> true

let rec unifies left right =
  match (resolve left, resolve right) with
  | (Unknown (one, _), Unknown (other, _)) when one = other -> true
  | (Unknown (id, link), other) | (other, Unknown (id, link)) ->
    (match !link with
     | Free depth when may_hold id depth other -> (link := Linked other; true)
     | _ -> false)
  | (Applied (one, these), Applied (other, those)) -> one = other && all_unify these those
  | _ -> false

and all_unify these those =
  match (these, those) with
  | ([], []) -> true
  | (one :: more, other :: others) -> unifies one other && all_unify more others
  | _ -> false

let unify checker wanted found =
  if not (unifies wanted found) then
    let describe = type_printer () in
    let expected = describe wanted in
    type_error checker (Printf.sprintf "expected %s, found %s" expected (describe found))

let rec generalise depth ty =
  match resolve ty with
  | Applied (name, parts) -> Applied (name, List.map (generalise depth) parts)
  | Unknown (id, link) ->
    (match !link with | Free own when own > depth -> Generic id | _ -> Unknown (id, link))
  | generic -> generic

let instantiate checker depth scheme =
  let made = ref [] in
  let rec copy ty =
    match ty with
    | Applied (name, parts) -> Applied (name, List.map copy parts)
    | Generic id ->
      (match List.find_opt (fun entry -> fst entry = id) !made with
       | Some (_, unknown) -> unknown
       | None -> let unknown = fresh checker depth in made := (id, unknown) :: !made; unknown)
    | Unknown _ -> ty in
  copy scheme

(* ---- Match coverage, after Maranget *)

let find_constructor checker name =
  match Hashtbl.find_opt checker.constructors name with
  | Some found -> found
  | None -> type_error checker (Printf.sprintf "there is no constructor %s" name)

let is_wild pattern = match pattern with | Anything | Binding _ -> true | _ -> false
let parts_of pattern = match pattern with | Parts parts | Case (_, parts) -> parts | _ -> []

let with_parts head parts =
  match head with
  | Parts _ -> Parts parts
  | Case (name, _) -> Case (name, parts)
  | _ -> head

let same_head one other =
  match (one, other) with
  | (Parts _, Parts _) -> true
  | (Case (left, _), Case (right, _)) -> left = right
  | (Exactly left, Exactly right) -> left = right
  | _ -> false

let siblings checker head =
  match head with
  | Parts parts -> [Parts (repeated (List.length parts) Anything)]
  | Case (name, _) ->
    let family = (find_constructor checker name).family in
    List.map (fun member -> Case (fst member, repeated (snd member) Anything)) family
  | Exactly (BoolLiteral _) -> [Exactly (BoolLiteral false); Exactly (BoolLiteral true)]
  | _ -> []

let specialise rows head =
  List.concat_map (fun row ->
    match row with
    | first :: later when is_wild first ->
      [List.append (repeated (List.length (parts_of head)) Anything) later]
    | first :: later when same_head first head -> [List.append (parts_of first) later]
    | _ -> []) rows

let rec uncovered checker rows wanted =
  match (rows, wanted) with
  | ([], _) -> Some wanted
  | (_, []) -> None
  | (_, (first :: later)) ->
    let under head =
      let count = List.length (parts_of head) in
      Option.map (fun found ->
        with_parts head (List.take count found) :: List.drop count found) (uncovered checker (specialise rows head) (List.append (parts_of head) later)) in
    let heads = List.filter (fun head -> not (is_wild head)) (List.concat_map (fun row -> List.take 1 row) rows) in
    let choices = match heads with | head :: _ -> siblings checker head | [] -> [] in
    if not (is_wild first) then under first
    else List.find_map under (if List.length choices = 0 then [Anything] else choices)

let check_coverage checker patterns =
  let warn message =
    Dynarray.add_last checker.warnings (Printf.sprintf "warning: line %d: %s" (!(checker.at_line)) message) in
  let rows = List.fold_left (fun earlier pattern ->
    if not (Option.is_some (uncovered checker earlier [pattern])) then
      warn (Printf.sprintf "nothing reaches %s" (print_pattern pattern));
    [pattern] :: earlier) [] patterns in
  match uncovered checker rows [Anything] with
  | Some [missing] -> warn (Printf.sprintf "no arm takes %s" (print_pattern missing))
  | _ -> ()

(* ---- Inference *)

let literal_type literal =
  match literal with
  | IntLiteral _ -> int_type
  | BoolLiteral _ -> bool_type
  | TextLiteral _ -> text_type

let bind scope name ty = { scope with locals = (name, ty) :: scope.locals }
let deeper scope = { scope with depth = scope.depth + 1 }

let rec is_value expr =
  match expr with
  | Literal _ | Variable _ | Lambda _ -> true
  | Tuple parts | Construct (_, parts) -> List.for_all is_value parts
  | _ -> false

let apply_type checker scope callee given =
  let result = fresh checker scope.depth in
  unify checker callee (function_type given result); result

let construct_type checker scope name given =
  apply_type checker scope (instantiate checker scope.depth (find_constructor checker name).scheme) given

let rec infer_pattern checker scope pattern ty =
  let inside parts whole =
    let types = List.map (fun part -> fresh checker scope.depth) parts in
    unify checker ty (whole types);
    List.fold_left (fun sofar part ->
      infer_pattern checker sofar (fst part) (snd part)) scope (List.combine parts types) in
  match pattern with
  | Anything -> scope
  | Binding name -> bind scope name ty
  | Exactly literal -> (unify checker ty (literal_type literal); scope)
  | Parts parts -> inside parts (fun types -> Applied ("*", types))
  | Case (name, parts) -> inside parts (construct_type checker scope name)

let operator_types checker scope symbol =
  match symbol with
  | "&&" | "||" -> (bool_type, bool_type)
  | "==" | "!=" -> (fresh checker scope.depth, bool_type)
  | "++" -> (text_type, text_type)
  | _ -> (int_type, if precedence symbol = 3 then bool_type else int_type)

let rec infer checker scope expr =
  let require wanted part = unify checker wanted (infer checker scope part) in
  match expr with
  | Literal literal -> literal_type literal
  | Variable name ->
    (match (List.assoc_opt name scope.locals, Hashtbl.find_opt checker.globals name) with
     | (Some scheme, _) | (None, Some scheme) -> instantiate checker scope.depth scheme
     | (None, None) -> type_error checker (Printf.sprintf "%s is not defined" name))
  | Tuple parts -> Applied ("*", List.map (infer checker scope) parts)
  | Construct (name, parts) -> construct_type checker scope name (List.map (infer checker scope) parts)
  | Lambda (names, body) ->
    let given = List.map (fun name -> (name, fresh checker scope.depth)) names in
    let result = infer checker { scope with locals = List.rev_append given scope.locals } body in
    function_type (List.map snd given) result
  | Call (callee, arguments) ->
    let callee_type = infer checker scope callee in
    apply_type checker scope callee_type (List.map (infer checker scope) arguments)
  | Binary (symbol, left, right) ->
    let (operand, result) = operator_types checker scope symbol in
    require operand left; require operand right; result
  | If (test, yes, no) ->
    let result = infer checker scope yes in
    require bool_type test; require result no; result
  | Let (name, bound, rest) -> infer checker (bind scope name (infer_bound checker scope bound)) rest
  | LetRec (name, names, body, rest) ->
    let own = fresh checker (scope.depth + 1) in
    unify checker own (infer checker (bind (deeper scope) name own) (Lambda (names, body)));
    infer checker (bind scope name (generalise scope.depth own)) rest
  | Match (subject, arms) ->
    let subject_type = infer checker scope subject in
    let result = fresh checker scope.depth in
    List.iter (fun arm ->
      unify checker result (infer checker (infer_pattern checker scope (fst arm) subject_type) (snd arm))) arms;
    check_coverage checker (List.map fst arms);
    result
  | Sequence (first, rest) -> (require unit_type first; infer checker scope rest)
  | While (test, body) -> (require bool_type test; require unit_type body; unit_type)
  | For (name, first, last, body) ->
      require int_type first;
      require int_type last;
      unify checker unit_type (infer checker (bind scope name int_type) body);
      unit_type

and infer_bound checker scope bound =
  if is_value bound then generalise scope.depth (infer checker (deeper scope) bound)
  else infer checker scope bound

let rec of_written checker variables written =
  match written with
  | Written (name, parts) -> Applied (name, List.map (of_written checker variables) parts)
  | WrittenVariable name ->
    match List.assoc_opt name variables with
    | Some ty -> ty
    | None -> type_error checker (Printf.sprintf "%s is not a parameter of this type" name)

let declare_type checker name names cases =
  let variables = List.mapi (fun position variable -> (variable, Generic position)) names in
  let result = Applied (name, List.map snd variables) in
  let family = List.map (fun case -> (fst case, List.length (snd case))) cases in
  List.iter (fun entry ->
    let (tag, (label, parts)) = entry in
    let scheme = function_type (List.map (of_written checker variables) parts) result in
    Hashtbl.replace checker.constructors label { tag; scheme; family }) (List.mapi (fun tag case -> (tag, case)) cases)

let check_declaration checker declaration =
  let top = { locals = []; depth = 0 } in
  match declaration with
  | DeclareType (name, names, cases) -> declare_type checker name names cases
  | DeclareValue (name, bound) -> Hashtbl.replace checker.globals name (infer_bound checker top bound)
  | DeclareFunctions members ->
    let own = List.map (fun member -> (fst member, fresh checker 1)) members in
    let scope = { locals = own; depth = 1 } in
    List.iter2 (fun member entry -> unify checker (snd entry) (infer checker scope (snd member))) members own;
    List.iter (fun entry -> Hashtbl.replace checker.globals (fst entry) (generalise 0 (snd entry))) own

(* ---- The simplifier, which propagates and folds constants *)

let rec pattern_names pattern =
  match pattern with
  | Binding name -> [name]
  | _ -> List.concat_map pattern_names (parts_of pattern)

let fold_ints symbol left right =
  match symbol with
  | "+" -> Some (IntLiteral (left + right))
  | "-" -> Some (IntLiteral (left - right))
  | "*" -> Some (IntLiteral (left * right))
  | "/" when right <> 0 -> Some (IntLiteral (left / right))
  | "==" -> Some (BoolLiteral (left = right))
  | "<" -> Some (BoolLiteral (left < right))
  | _ -> None

let fold_binary symbol left right =
  match (symbol, left, right) with
  | ("&&", _, _) -> If (left, right, Literal (BoolLiteral false))
  | ("||", _, _) -> If (left, Literal (BoolLiteral true), right)
  | (_, Literal (IntLiteral one), Literal (IntLiteral other)) ->
    (match fold_ints symbol one other with
     | Some literal -> Literal literal
     | None -> Binary (symbol, left, right))
  | ("+", same, Literal (IntLiteral 0)) | ("*", same, Literal (IntLiteral 1)) -> same
  | _ -> Binary (symbol, left, right)

let rec simplify known expr =
  let under names body =
    simplify (List.filter (fun entry -> not (List.mem (fst entry) names)) known) body in
  match expr with
  | Literal _ -> expr
  | Variable name -> (match List.assoc_opt name known with | Some literal -> Literal literal | None -> expr)
  | Tuple parts -> Tuple (List.map (simplify known) parts)
  | Construct (name, parts) -> Construct (name, List.map (simplify known) parts)
  | Lambda (names, body) -> Lambda (names, under names body)
  | Call (callee, arguments) -> Call (simplify known callee, List.map (simplify known) arguments)
  | Binary (symbol, left, right) -> fold_binary symbol (simplify known left) (simplify known right)
  | If (test, yes, no) ->
    (match simplify known test with
     | Literal (BoolLiteral truth) -> simplify known (if truth then yes else no)
     | left -> If (left, simplify known yes, simplify known no))
  | Let (name, bound, rest) ->
    (match simplify known bound with
     | Literal literal -> simplify ((name, literal) :: known) rest
     | left -> Let (name, left, under [name] rest))
  | LetRec (name, names, body, rest) -> LetRec (name, names, under (name :: names) body, under [name] rest)
  | Match (subject, arms) ->
    let simpler = List.map (fun arm -> (fst arm, under (pattern_names (fst arm)) (snd arm))) arms in
    Match (simplify known subject, simpler)
  | Sequence (first, rest) -> Sequence (simplify known first, simplify known rest)
  | While (test, body) -> While (simplify known test, simplify known body)
  | For (name, first, last, body) -> For (name, simplify known first, simplify known last, under [name] body)

(* ---- Values *)

type value =
  | Int of int
  | Text of string
  | Data of int * value list
  | Slots of value array
  | Function of (value list -> value) * value list

let unit_value = Data (0, [])
let (falsehood, truth) = (Int 0, Int 1)
let of_bool holds = if holds then truth else falsehood

let ill_typed () = failwith "the checker let an ill-typed program through"
let as_int value = match value with | Int n -> n | _ -> ill_typed ()
let as_text value = match value with | Text text -> text | _ -> ill_typed ()

let of_literal literal =
  match literal with
  | IntLiteral n -> Int n
  | BoolLiteral holds -> of_bool holds
  | TextLiteral text -> Text text

let rec equal left right =
  match (left, right) with
  | (Int one, Int other) -> one = other
  | (Text one, Text other) -> one = other
  | (Data (one, these), Data (other, those)) -> one = other && all_equal these those
  | _ -> complain "arrays and functions cannot be compared"

and all_equal these those =
  match (these, those) with
  | (one :: more, other :: others) -> equal one other && all_equal more others
  | _ -> true

let checked index count =
  if index >= 0 && index < count then index else complain (Printf.sprintf "%d is out of bounds" index)

let nonzero divisor = if divisor = 0 then complain "division by zero" else divisor

let primitives = [
  ("array", "(int, 'a) -> array('a)", fun values ->
    (match values with | [item; Int count] -> Slots (Array.init count (fun index -> item)) | _ -> ill_typed ()));
  ("get", "(array('a), int) -> 'a", fun values ->
    (match values with
     | [Int index; Slots items] -> items.(checked index (Array.length items))
     | _ -> ill_typed ()));
  ("set", "(array('a), int, 'a) -> ()", fun values ->
    (match values with
     | [item; Int index; Slots items] -> (items.(checked index (Array.length items)) <- item; unit_value)
     | _ -> ill_typed ()));
  ("size", "(text) -> int", fun values ->
    (match values with | [Text text] -> Int (String.length text) | _ -> ill_typed ()));
  ("code", "(text, int) -> int", fun values ->
    (match values with
     | [Int index; Text text] -> Int (code_at text (checked index (String.length text)))
     | _ -> ill_typed ()));
  ("show", "(int) -> text", fun values ->
    (match values with | [Int n] -> Text (string_of_int n) | _ -> ill_typed ()))
]

(* ---- The compiler, from a tree to a closure that takes the values of the local names *)

type machine = { known : checker; addresses : (string, int) Hashtbl.t; store : value Dynarray.t }

let rec position_of name names passed =
  match names with
  | [] -> None
  | first :: later -> if String.equal first name then Some passed else position_of name later (passed + 1)

let rec nth values index =
  match values with
  | first :: later -> if index = 0 then first else nth later (index - 1)
  | [] -> ill_typed ()

let compile_variable machine names name =
  match position_of name names 0 with
  | Some 0 -> (fun values -> match values with | first :: _ -> first | _ -> ill_typed ())
  | Some 1 -> (fun values -> match values with | _ :: second :: _ -> second | _ -> ill_typed ())
  | Some index -> (fun values -> nth values index)
  | None -> let address = Hashtbl.find machine.addresses name in (fun values -> Dynarray.get machine.store address)

let rec push_all codes values onto =
  match codes with
  | [] -> onto
  | code :: later -> push_all later values (code values :: onto)

let rec compile_pattern machine pattern =
  let tagged wanted parts =
    let matchers = List.map (compile_pattern machine) parts in
    (fun value values ->
      match value with
      | Data (tag, fields) when tag = wanted -> match_all matchers fields values
      | _ -> None) in
  match pattern with
  | Anything -> (fun value values -> Some values)
  | Binding _ -> (fun value values -> Some (value :: values))
  | Exactly literal ->
    let wanted = of_literal literal in
    (fun value values -> if equal value wanted then Some values else None)
  | Parts parts -> tagged 0 parts
  | Case (name, parts) -> tagged (find_constructor machine.known name).tag parts

and match_all matchers fields values =
  match (matchers, fields) with
  | (matcher :: later, field :: others) ->
    (match matcher field values with | Some more -> match_all later others more | None -> None)
  | _ -> Some values

let compile_data tag codes =
  match codes with
  | [] -> let constant = Data (tag, []) in (fun values -> constant)
  | [one; other] -> (fun values -> let first = one values in Data (tag, [first; other values]))
  | _ -> (fun values -> Data (tag, List.map (fun code -> code values) codes))

let rec compile machine names expr =
  match expr with
  | Literal literal -> let constant = of_literal literal in (fun values -> constant)
  | Variable name -> compile_variable machine names name
  | Tuple parts -> compile_data 0 (List.map (compile machine names) parts)
  | Construct (name, parts) ->
    compile_data (find_constructor machine.known name).tag (List.map (compile machine names) parts)
  | Lambda (given, body) ->
    let code = compile machine (List.rev_append given names) body in
    (fun values -> Function (code, values))
  | Call (callee, arguments) ->
    let (callee, codes) = (compile machine names callee, List.map (compile machine names) arguments) in
    (fun values ->
      match callee values with
      | Function (code, captured) -> code (push_all codes values captured)
      | _ -> ill_typed ())
  | Binary ("++", left, right) ->
    let (left, right) = (compile machine names left, compile machine names right) in
    (fun values -> let first = as_text (left values) in Text (first ^ as_text (right values)))
  | Binary (symbol, _, _) when precedence symbol = 3 ->
    let test = compile_test machine names expr in
    (fun values -> of_bool (test values))
  | Binary _ -> let code = compile_int machine names expr in (fun values -> Int (code values))
  | If (test, yes, no) ->
    let test = compile_test machine names test in
    let (yes, no) = (compile machine names yes, compile machine names no) in
    (fun values -> if test values then yes values else no values)
  | Let (name, bound, rest) ->
    let (bound, rest) = (compile machine names bound, compile machine (name :: names) rest) in
    (fun values -> rest (bound values :: values))
  | LetRec (name, given, body, rest) -> compile_recursion machine names name given body rest
  | Match (subject, arms) ->
    let (subject, choose) = (compile machine names subject, compile_arms machine names arms) in
    (fun values -> choose (subject values) values)
  | Sequence (first, rest) ->
    let (first, rest) = (compile machine names first, compile machine names rest) in
    (fun values -> let _ = first values in rest values)
  | While (test, body) ->
    let (test, body) = (compile_test machine names test, compile machine names body) in
    (fun values -> (while test values do (let _ = body values in ()) done; unit_value))
  | For (name, first, last, body) ->
    let (first, last) = (compile_int machine names first, compile_int machine names last) in
    let body = compile machine (name :: names) body in
    (fun values ->
      let start = first values in
      for index = start to last values do (let _ = body (Int index :: values) in ()) done; unit_value)

and compile_recursion machine names name given body rest =
  let body = compile machine (List.rev_append given (name :: names)) body in
  let rest = compile machine (name :: names) rest in
  let count = List.length given in
  let rec code values =
    let captured = List.drop count values in
    body (List.append (List.take count values) (Function (code, captured) :: captured)) in
  (fun values -> rest (Function (code, values) :: values))

and compile_arms machine names arms =
  match arms with
  | [] -> (fun value values -> complain "no arm matches")
  | (pattern, body) :: later ->
    let (matcher, otherwise) = (compile_pattern machine pattern, compile_arms machine names later) in
    let body = compile machine (List.rev_append (pattern_names pattern) names) body in
    (fun value values ->
      match matcher value values with | Some more -> body more | None -> otherwise value values)

and compile_int machine names expr =
  match expr with
  | Literal (IntLiteral n) -> (fun values -> n)
  | Binary (symbol, left, right) when precedence symbol > 4 ->
    let (left, right) = (compile_int machine names left, compile_int machine names right) in
    (match symbol with
     | "+" -> (fun values -> let first = left values in first + right values)
     | "-" -> (fun values -> let first = left values in first - right values)
     | "*" -> (fun values -> let first = left values in first * right values)
     | "/" -> (fun values -> let first = left values in first / nonzero (right values))
     | _ -> (fun values -> let first = left values in first mod nonzero (right values)))
  | _ -> let code = compile machine names expr in (fun values -> as_int (code values))

and compile_test machine names expr =
  match expr with
  | Binary (symbol, left, right) when symbol = "==" || symbol = "!=" ->
    let (left, right, wanted) = (compile machine names left, compile machine names right, symbol = "==") in
    (fun values -> let first = left values in equal first (right values) = wanted)
  | Binary (symbol, left, right) ->
    let (left, right) = (compile_int machine names left, compile_int machine names right) in
    (match symbol with
     | "<" -> (fun values -> let first = left values in first < right values)
     | "<=" -> (fun values -> let first = left values in first <= right values)
     | ">" -> (fun values -> let first = left values in first > right values)
     | _ -> (fun values -> let first = left values in first >= right values))
  | If (test, yes, no) ->
    let test = compile_test machine names test in
    let (yes, no) = (compile_test machine names yes, compile_test machine names no) in
    (fun values -> if test values then yes values else no values)
  | _ -> let code = compile_int machine names expr in (fun values -> code values <> 0)

(* ---- Whole programs *)

let reserve machine name value =
  Hashtbl.replace machine.addresses name (Dynarray.length machine.store); Dynarray.add_last machine.store value

let start_machine () =
  let checker = {
    globals = Hashtbl.create 16; constructors = Hashtbl.create 16; unknowns = ref 0; at_line = ref 0;
    warnings = Dynarray.create ()
  } in
  let machine = { known = checker; addresses = Hashtbl.create 16; store = Dynarray.create () } in
  List.iter (fun primitive ->
    let (name, text, code) = primitive in
    Hashtbl.replace checker.globals name (of_written checker [("'a", Generic 0)] (parse_type (cursor_on text)));
    reserve machine name (Function (code, []))) primitives;
  machine

let definitions declaration =
  match declaration with
  | DeclareType _ -> []
  | DeclareValue (name, bound) -> [(name, bound)]
  | DeclareFunctions members -> members

let translate machine line declaration =
  let members = definitions declaration in
  let first = Dynarray.length machine.store in
  let declare () = List.iter (fun member -> reserve machine (fst member) unit_value) members in
  let code () =
    List.mapi (fun offset member -> (first + offset, compile machine [] (simplify [] (snd member)))) members in

  machine.known.at_line := line;
  List.iter (fun member -> check_printing (snd member)) members;
  check_declaration machine.known declaration;
  match declaration with
  | DeclareFunctions _ -> (declare (); code ())
  | _ -> let compiled = code () in declare (); compiled

let library = "\
  type list('a) = Nil | Cons('a, list('a))\n\
  type option('a) = None | Some('a)\n\
  let not(holds) = if holds then false else true\n\
  let abs(n) = if n < 0 then 0 - n else n\n\
  let min(a, b) = if a < b then a else b\n\
  let rec fold(f, sofar, items) = match items with | [] -> sofar | x :: xs -> fold(f, f(sofar, x), xs) end\n\
  let reverse(items) = fold(fun (xs, x) -> x :: xs, [], items)\n\
  let map(f, items) = reverse(fold(fun (xs, x) -> f(x) :: xs, [], items))\n\
  let filter(keep, items) = reverse(fold(fun (xs, x) -> if keep(x) then x :: xs else xs, [], items))\n\
  let append(front, back) = fold(fun (xs, x) -> x :: xs, back, reverse(front))\n\
  let sum(items) = fold(fun (a, b) -> a + b, 0, items)\n\
  let rec range(first, last) = if first > last then [] else first :: range(first + 1, last)\n\
  let next(seed) = (seed * 1103515245 + 12345) % 2147483648\n\
  let rec randoms(count, seed) = if count == 0 then [] else seed / 64 :: randoms(count - 1, next(seed))\n"

let process text should_run =
  let machine = start_machine () in
  let load parsed =
    List.concat_map (fun entry -> translate machine (fst entry) (snd entry)) parsed in
  let built_in = load (parse_program library) in
  let parsed = parse_program text in
  let codes = List.append built_in (load parsed) in
  let describe name = Printf.sprintf "%s : %s" name (type_printer () (Hashtbl.find machine.known.globals name)) in
  let names = List.concat_map (fun entry -> List.map fst (definitions (snd entry))) parsed in
  let said = List.append (List.map describe names) (Dynarray.to_list machine.known.warnings) in
  if not should_run then said
  else begin
    List.iter (fun entry -> Dynarray.set machine.store (fst entry) (snd entry [])) codes;
    List.append said ["= " ^ as_text (Dynarray.get machine.store (Hashtbl.find machine.addresses "main"))]
  end

let programs = [
  ("recursion", "\
    let rec fibonacci(n) = if n < 2 then n else fibonacci(n - 1) + fibonacci(n - 2)\n\
    let rec tak(x, y, z) = if y < x then tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) else z\n\
    let twice(f) = fun (x) -> f(f(x))\n\
    let main = let step = 2 * 3 - 5 in\n\
      show(fibonacci(26) + tak(18, 12, 6) + twice(twice)(twice)(twice(fun (n) -> n + step))(0))\n");
  ("search trees", "\
    type colour = Red | Black\n\
    type tree = Leaf | Node(colour, tree, int, tree)\n\
    let turned(a, x, b, y, c, z, d) = Node(Red, Node(Black, a, x, b), y, Node(Black, c, z, d))\n\
    let balance(colour, left, key, right) = match (colour, left, key, right) with\n\
      | (Black, Node(Red, Node(Red, a, x, b), y, c), z, d) -> turned(a, x, b, y, c, z, d)\n\
      | (Black, Node(Red, a, x, Node(Red, b, y, c)), z, d) -> turned(a, x, b, y, c, z, d)\n\
      | (Black, a, x, Node(Red, Node(Red, b, y, c), z, d)) -> turned(a, x, b, y, c, z, d)\n\
      | (Black, a, x, Node(Red, b, y, Node(Red, c, z, d))) -> turned(a, x, b, y, c, z, d)\n\
      | _ -> Node(colour, left, key, right) end\n\
    let rec into(tree, new) = match tree with\n\
      | Leaf -> Node(Red, Leaf, new, Leaf)\n\
      | Node(colour, left, key, right) ->\n\
        if new < key then balance(colour, into(left, new), key, right)\n\
        else if new > key then balance(colour, left, key, into(right, new)) else tree end\n\
    let insert(tree, new) = let Node(_, a, key, b) = into(tree, new) in Node(Black, a, key, b)\n\
    let rec weight(tree) = match tree with\n\
      | Leaf -> 0 | Node(_, left, key, right) -> (3 * weight(left) + key + weight(right)) % 1000003 end\n\
    let main = show(weight(fold(insert, Leaf, randoms(9000, 1))))\n");
  ("sorting", "\
    let rec merge(before, xs, ys) = match (xs, ys) with\n\
      | ([], _) -> ys\n\
      | (_, []) -> xs\n\
      | (x :: more, y :: others) ->\n\
        if before(y, x) then y :: merge(before, xs, others) else x :: merge(before, more, ys) end\n\
    let rec pairs(before, runs) = match runs with\n\
      | a :: b :: later -> merge(before, a, b) :: pairs(before, later) | _ -> runs end\n\
    and finish(before, runs) = match runs with\n\
      | [] -> [] | [run] -> run | _ -> finish(before, pairs(before, runs)) end\n\
    let sort(before, items) = finish(before, map(fun (x) -> [x], items))\n\
    let digest(items) = fold(fun (a, b) -> (a * 31 + b) % 1000003, 0, items)\n\
    let main = show(digest(sort(fun (a, b) -> a < b, randoms(10000, 7))))\n");
  ("arrays", "\
    let primes(limit) = let struck = array(limit + 1, false) in let at = array(1, 0) in\n\
      for n = 2 to limit do\n\
        set(at, 0, n * n);  # the smaller multiples are struck already\n\
        while not(get(struck, n)) && get(at, 0) <= limit do\n\
          set(struck, get(at, 0), true); set(at, 0, get(at, 0) + n) end end;\n\
      filter(fun (n) -> not(get(struck, n)), range(2, limit))\n\
    let distance(a, b) = let row = array(size(b) + 1, 0) in let corner = array(1, 0) in\n\
      for j = 0 to size(b) do set(row, j, j) end;\n\
      for i = 1 to size(a) do\n\
        set(corner, 0, i - 1); set(row, 0, i);\n\
        for j = 1 to size(b) do\n\
          let changed = get(corner, 0) + (if code(a, i - 1) == code(b, j - 1) then 0 else 1) in\n\
          set(corner, 0, get(row, j));\n\
          set(row, j, min(changed, 1 + min(get(row, j), get(row, j - 1)))) end end;\n\
      get(row, size(b))\n\
    let spell(seed) = fold(fun (text, n) -> text ++ show(n), ``, randoms(35, seed))\n\
    let main = show(sum(primes(30000))) ++ ` ` ++ show(distance(spell(3), spell(4)))\n");
  ("queens", "\
    let safe(column, placed) =\n\
      let rec from(gap, queens) = match queens with\n\
        | [] -> true\n\
        | queen :: others -> queen != column && abs(queen - column) != gap && from(gap + 1, others) end\n\
      in from(1, placed)\n\
    let rec ways(size, row, placed) = if row == size then 1 else\n\
      let free = filter(fun (column) -> safe(column, placed), range(1, size)) in\n\
      sum(map(fun (column) -> ways(size, row + 1, column :: placed), free))\n\
    let main = show(ways(8, 0, []))\n");
  ("derivatives", "\
    type term = X | Constant(int) | Plus(term, term) | Times(term, term)\n\
    let plus(a, b) = match (a, b) with\n\
      | (Constant(0), _) -> b | (_, Constant(0)) -> a | (Constant(0), X) -> b | _ -> Plus(a, b) end\n\
    let times(a, b) = if a == Constant(0) || b == Constant(0) then Constant(0) else Times(a, b)\n\
    let rec slope(term) = match term with\n\
      | X -> Constant(1) | Constant(_) -> Constant(0) | Plus(a, b) -> plus(slope(a), slope(b))\n\
      | Times(a, b) -> plus(times(slope(a), b), times(a, slope(b))) end\n\
    let rec at(term, x) = match term with\n\
      | X -> x | Constant(n) -> n | Plus(a, b) -> at(a, x) + at(b, x)\n\
      | Times(a, b) -> at(a, x) * at(b, x) % 1000003 end\n\
    let product = fold(fun (term, n) -> Times(term, Plus(X, Constant(n))), X, range(1, 11))\n\
    let main = show(at(fold(fun (term, n) -> slope(term), product, range(1, 5)), 2))\n");
  ("a bad token", "let main = `no end\n");
  ("bad syntax", "let one = 1\nlet main = if one < 2 `small` else `large`\n");
  ("a bad type", "let main = map(fun (n) -> n + 1, [`one`])\n");
  ("a circular type", "let apply(f) = f(f)\n");
  ("a weak type", "let slot = array(1, [])\nlet main = set(slot, 0, [1]); set(slot, 0, [true]); ``\n");
  ("a bad index", "let main = show(get(array(3, 0), 3))\n")
]

let recheck times =
  let lines = ref 0 in
  for round = 1 to times do
    List.iter (fun program ->
      lines := !lines + List.length (attempt (fun () -> process (snd program) false))) programs
  done;
  !lines

let _ = List.iter (fun program ->
  print_endline (fst program);
  List.iter (fun line -> print_endline ("  " ^ line)) (attempt (fun () -> process (snd program) true))) programs

let () = Printf.printf "%d\n" (recheck 20)
